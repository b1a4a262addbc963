add_library(builder STATIC builder.c builder_calls.c builder_definitions.c)
target_include_directories(builder PUBLIC .)
target_link_libraries(builder PUBLIC reader m)

add_executable(generate-recording generate.c)
target_link_libraries(generate-recording builder)
set_target_properties(generate-recording PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
