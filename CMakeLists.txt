cmake_minimum_required(VERSION 3.20)
project(psicore VERSION 0.1.0 LANGUAGES CXX)

option(PSICORE_OPENMP "Use OpenMP where the compiler has it" ON)
option(PSICORE_TESTS "Build the core's tests" OFF)
option(PSICORE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Fused multiply-adds are written out, so that the compiler's choices cannot change the bits.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${PSICORE_WERROR}>:-Werror>)

add_subdirectory(cpp/src)
if(SKBUILD)
  add_subdirectory(cpp/bindings)
endif()
if(PSICORE_TESTS)
  enable_testing()
  add_subdirectory(cpp/tests)
endif()
