pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
rankline_layer(report analysis PkgConfig::JANSSON)
