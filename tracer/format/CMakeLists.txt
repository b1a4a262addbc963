pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4)
rankline_layer(format support PkgConfig::ZSTD)
