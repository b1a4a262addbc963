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
  target_link_libraries(${name} ${layer} builder PkgConfig::CUNIT m)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit)
endforeach()
target_link_options(test_live_scan PRIVATE LINKER:--wrap=raw_read)

# Each tests/test_*.py is one pytest run. A sanitized library needs sanitized programs, which only one file builds.
find_program(RANKLINE_PYTHON python3 HINTS /usr/bin REQUIRED DOC "A Python that has pytest, otf2 and mpi4py")
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
if(RANKLINE_SANITIZE)
  set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/test_sanitized.py)
else()
  list(FILTER scripts EXCLUDE REGEX "/test_sanitized.py$")
endif()
list(JOIN RANKLINE_MPIS " " mpis)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME)
  add_test(NAME ${name} COMMAND ${RANKLINE_PYTHON} -m pytest -ra -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES LABELS end-to-end TIMEOUT 1800 RUN_SERIAL ON
                       ENVIRONMENT "TEST_BUILD=${PROJECT_BINARY_DIR};TEST_MPIS=${mpis}")
endforeach()

# Test tools and helper libraries bring their own CMakeLists.txt.
file(GLOB tools CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(tool ${tools})
  get_filename_component(folder ${tool} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
