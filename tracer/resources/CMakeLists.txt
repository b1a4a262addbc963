file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(tracer PRIVATE ${sources})
target_include_directories(tracer PRIVATE .)
