# Every function built for an instruction set must be in that set's namespace. The linker could
# hand any other to the baseline path, which would then crash on an older CPU.
execute_process(COMMAND ${NM} --defined-only --extern-only ${OBJECTS}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]*" functions "${symbols}")
if(NOT functions)
  message(FATAL_ERROR "nm listed no functions")
endif()
list(FILTER functions EXCLUDE REGEX "7psicore[0-9]+${ISA}|__clang_call_terminate")
if(functions)
  message(FATAL_ERROR "built for ${ISA}, but outside its namespace: ${functions}")
endif()
