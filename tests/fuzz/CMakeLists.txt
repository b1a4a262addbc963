# Every build compiles the fuzzer, so that it keeps up. Only that of tests/fuzz/run can link it.
add_library(fuzz_target OBJECT fuzz_reader.c)
target_link_libraries(fuzz_target export_perfetto report reader)
add_executable(fuzz-seeds fuzz_seeds.c)
target_link_libraries(fuzz-seeds builder)
set_target_properties(fuzz-seeds PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz-reader)
  target_link_libraries(fuzz-reader fuzz_target)
  target_link_options(fuzz-reader PRIVATE -fsanitize=fuzzer LINKER:--wrap=module_lookup
                      LINKER:--wrap=log_fail_on_chunk)
  set_target_properties(fuzz-reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
