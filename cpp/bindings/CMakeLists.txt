find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS
  kernels.cpp
  layer.cpp
  linalg.cpp
  module.cpp
  psi.cpp
  python_kernel.cpp
  runtime.cpp
  special.cpp
  summary.cpp)
target_link_libraries(_core PRIVATE psicore::psicore Python::NumPy)
target_compile_definitions(_core PRIVATE
  PSICORE_VERSION="${PROJECT_VERSION}"
  PSICORE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
install(TARGETS _core DESTINATION .)
