cmake_minimum_required(VERSION 3.20)
project(poisson_tail LANGUAGES CXX)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

execute_process(COMMAND ${Python_EXECUTABLE} -c "import psicore; print(psicore.get_cmake_dir())"
  OUTPUT_VARIABLE psicore_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(psicore CONFIG REQUIRED)

pybind11_add_module(poisson_tail poisson_tail.cpp)
target_link_libraries(poisson_tail PRIVATE psicore::psicore)
install(TARGETS poisson_tail DESTINATION .)
