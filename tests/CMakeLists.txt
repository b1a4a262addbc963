pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

# Each tests/unit/<layer>/test_*.c is one CUnit program, linked with the target that its folder is named after.
file(GLOB units CONFIGURE_DEPENDS unit/*/test_*.c)
foreach(source ${units})
  get_filename_component(name ${source} NAME_WE)
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(layer ${folder} NAME)
  add_executable(${name} ${source} unit/unit.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${name} PRIVATE unit)
  target_link_libraries(${name} ${layer} $<TARGET_NAME_IF_EXISTS:builder> PkgConfig::CUNIT m)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Test tools and helper libraries bring their own CMakeLists.txt.
file(GLOB tools CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(tool ${tools})
  get_filename_component(folder ${tool} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
