# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where psicore was installed> && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(psicore_examples LANGUAGES C CXX)
find_package(psicore 0.1 REQUIRED)

add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE psicore::psicore)

add_executable(from_cpp from_cpp.cpp)
target_link_libraries(from_cpp PRIVATE psicore::psicore)

find_package(BLAS)  # optional
if(BLAS_FOUND)
  target_compile_definitions(from_c PRIVATE WITH_BLAS)
  target_link_libraries(from_c PRIVATE BLAS::BLAS)
endif()
