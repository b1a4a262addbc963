pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone>=4)
rankline_layer(analysis reader format support Threads::Threads m)
target_link_libraries(analysis PRIVATE PkgConfig::CAPSTONE)
