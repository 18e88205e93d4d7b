add_executable(psicore_tests
  main.cpp
  test_elementary.cpp
  test_layer.cpp
  test_linalg.cpp
  test_parallel.cpp
  test_special.cpp)
psicore_add_simd_sources(psicore_tests elementary.simd.cpp)
target_include_directories(psicore_tests PRIVATE ../src)
target_link_libraries(psicore_tests PRIVATE psicore::psicore)

foreach(isa IN LISTS PSICORE_ISAS)
  add_test(NAME core_${isa} COMMAND psicore_tests)
  set_tests_properties(core_${isa} PROPERTIES
    ENVIRONMENT "PSICORE_ISA=${isa};OMP_NUM_THREADS=3" SKIP_RETURN_CODE 77)
  if(NOT isa STREQUAL baseline)
    add_test(NAME symbols_${isa} COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa}
      "-DOBJECTS=$<TARGET_OBJECTS:psicore_${isa}>" -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)
  endif()
endforeach()
