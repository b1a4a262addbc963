find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
rankline_layer(support)
target_include_directories(support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

option(RANKLINE_WITH_PAPI "Count events with PAPI, if it is found" ON)
find_path(PAPI_INCLUDE_DIR papi.h)
find_library(PAPI_LIBRARY papi)
if(RANKLINE_WITH_PAPI AND PAPI_INCLUDE_DIR AND PAPI_LIBRARY)
  # Opened by its full path, so that a job needs no module loaded.
  get_filename_component(papi_path ${PAPI_LIBRARY} REALPATH)
  target_compile_definitions(support PUBLIC RANKLINE_PAPI="${papi_path}")
  target_include_directories(support SYSTEM PUBLIC ${PAPI_INCLUDE_DIR})
  target_link_libraries(support PUBLIC ${CMAKE_DL_LIBS})
endif()
