file(GLOB parts CONFIGURE_DEPENDS page.html style/*.css script/*.js)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_template.c)
add_custom_command(OUTPUT ${embedded}
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
                   DEPENDS ${parts} embed.cmake
                   COMMENT "Embedding the page")

rankline_layer(html report)
target_sources(html PRIVATE ${embedded})
