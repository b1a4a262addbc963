add_library(builder STATIC builder.c builder_calls.c builder_definitions.c)
target_include_directories(builder PUBLIC .)
target_link_libraries(builder PUBLIC reader m)
