cmake_minimum_required(VERSION 3.18)
project(Rankline VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The build tree has the layout of an installed one, so that programs and libraries find each other alike.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Libraries from Spack, conda or a module are found again without that environment.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

option(RANKLINE_TESTS "Build the tests, and the generator that the benchmarks use" OFF)
option(RANKLINE_WERROR "Treat warnings as errors" OFF)
option(RANKLINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

add_compile_definitions(_GNU_SOURCE RANKLINE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
                    $<$<BOOL:${RANKLINE_WERROR}>:-Werror>)
if(RANKLINE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(pmpi/FindMpis.cmake)

# Makes the C files of the current folder one library. Its headers are visible only to the targets that name
# it, so that an include against the layering fails to build.
function(rankline_layer name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

foreach(folder tracer/support tracer/format tracer/settings tracer pmpi converters/reader converters/analysis
               converters/report viewer-export/shared viewer-export/otf2 viewer-export/perfetto viewer-export/html
               cli cli/packaging)
  add_subdirectory(${folder})
endforeach()

if(RANKLINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
