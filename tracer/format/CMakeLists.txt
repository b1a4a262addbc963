pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4)
rankline_layer(format support PkgConfig::ZSTD)
# Vector loads of what was just stored in narrower pieces stall these loops.
target_compile_options(format PRIVATE -fno-tree-vectorize)
