pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw>=0.171 libelf)
find_path(DEMANGLE_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(IBERTY_LIBRARY NAMES iberty_pic iberty REQUIRED)

rankline_layer(reader format)
target_include_directories(reader SYSTEM PRIVATE ${DEMANGLE_INCLUDE_DIR})
target_link_libraries(reader PRIVATE PkgConfig::LIBDW ${IBERTY_LIBRARY} m)

# The reader for other programs. It exports what <rankline/reader.h> declares, and nothing else.
add_library(rankline-reader SHARED $<TARGET_OBJECTS:reader>)
target_link_libraries(rankline-reader PRIVATE reader)
target_link_options(rankline-reader PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(rankline-reader PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
