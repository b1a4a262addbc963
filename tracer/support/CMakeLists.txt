find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
rankline_layer(support)
target_include_directories(support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
