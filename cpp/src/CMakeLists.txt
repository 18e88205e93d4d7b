# The core: a library that knows nothing of Python.
add_library(psicore STATIC
  c_interface.cpp
  densities/dirichlet_fit.cpp
  densities/summary.cpp
  kernels/composite.cpp
  kernels/exact.cpp
  kernels/flat.cpp
  kernels/kernel.cpp
  kernels/linear.cpp
  kernels/matrices.cpp
  kernels/stationary.cpp
  linalg/batched.cpp
  linalg/cholesky.cpp
  linalg/products.cpp
  psi/cubature.cpp
  psi/kl.cpp
  psi/layer.cpp
  psi/layer_collapse.cpp
  psi/layer_rows.cpp
  psi/linear_moments.cpp
  psi/patterns.cpp
  psi/posterior.cpp
  psi/rbf_cross.cpp
  psi/rbf_moments.cpp
  psi/statistics.cpp
  psi/sum_moments.cpp
  psi/tiles.cpp
  psi/uncentred.cpp
  runtime/blas.cpp
  runtime/extremes.cpp
  runtime/isa.cpp
  runtime/matrix.cpp
  runtime/memory.cpp
  runtime/parallel.cpp
  special/evaluate.cpp)
add_library(psicore::psicore ALIAS psicore)
target_include_directories(psicore PRIVATE .
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>)
target_compile_features(psicore PUBLIC cxx_std_20)

if(PSICORE_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(psicore PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  endif()
endif()

# Compiles the sources once for each instruction set, and adds them all to the target.
# runtime/isa.cpp asks the CPU for the same features.
function(psicore_add_simd_sources target)
  set(avx2_flags -mavx2 -mfma -mbmi -mbmi2)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512vl -mavx512bw)
  foreach(isa IN LISTS PSICORE_ISAS)
    add_library(${target}_${isa} OBJECT ${ARGN})
    target_include_directories(${target}_${isa} PRIVATE
      ${PROJECT_SOURCE_DIR}/cpp/include ${PROJECT_SOURCE_DIR}/cpp/src)
    target_compile_definitions(${target}_${isa} PRIVATE PSICORE_ISA=${isa})
    target_compile_options(${target}_${isa} PRIVATE ${${isa}_flags})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${isa}>)
  endforeach()
endfunction()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" PSICORE_X86_64)
if(PSICORE_X86_64)
  set(PSICORE_ISAS baseline avx2 avx512 CACHE INTERNAL "")
else()
  set(PSICORE_ISAS baseline CACHE INTERNAL "")
endif()

psicore_add_simd_sources(psicore
  densities/bells.simd.cpp
  densities/shapes.simd.cpp
  densities/summary.simd.cpp
  kernels/distances.simd.cpp
  linalg/blocks.simd.cpp
  linalg/lanes.simd.cpp
  linalg/triangles.simd.cpp
  psi/kl.simd.cpp
  psi/rbf_pairs.simd.cpp
  psi/rbf_rows.simd.cpp
  runtime/copies.simd.cpp
  runtime/extremes.simd.cpp
  special/beta.simd.cpp
  special/beta_quantile.simd.cpp
  special/exponents.simd.cpp
  special/gamma.simd.cpp
  special/incomplete_beta.simd.cpp
  special/incomplete_gamma.simd.cpp
  special/polygamma.simd.cpp
  special/stirling.simd.cpp
  special/tails.simd.cpp)

include(CMakePackageConfigHelpers)
configure_file(psicoreConfig.cmake.in psicoreConfig.cmake @ONLY)
write_basic_package_version_file(psicoreConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS psicore EXPORT psicoreTargets DESTINATION lib)
install(DIRECTORY ../include/ DESTINATION include)
install(EXPORT psicoreTargets NAMESPACE psicore:: DESTINATION lib/cmake/psicore)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/psicoreConfig.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/psicoreConfigVersion.cmake DESTINATION lib/cmake/psicore)
