# An object library, so that constructors and exported functions stay in although nothing refers to them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
find_path(LIBUNWIND_INCLUDE_DIR libunwind.h REQUIRED)
add_library(tracer OBJECT ${sources})
target_include_directories(tracer PUBLIC .)
target_include_directories(tracer SYSTEM PRIVATE ${LIBUNWIND_INCLUDE_DIR})
# Vector loads of what was just stored in narrower pieces stall the hot path.
target_compile_options(tracer PUBLIC -fno-tree-vectorize
                       $<$<C_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=512>)
# Clang's `flatten` goes only one call deep, and a wrapper's arguments stay in registers only if all is inlined.
target_compile_options(tracer PUBLIC "$<$<C_COMPILER_ID:Clang,IntelLLVM>:SHELL:-mllvm -inlinehint-threshold=5000>")
target_link_libraries(tracer PUBLIC format settings Threads::Threads ${CMAKE_DL_LIBS})
add_subdirectory(resources)
