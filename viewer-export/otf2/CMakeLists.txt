pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET otf2>=3.0)
rankline_layer(export_otf2 export_shared Threads::Threads)
target_link_libraries(export_otf2 PRIVATE PkgConfig::OTF2)

# `rankline export` opens one of these when a launcher has started it, and so needs no MPI otherwise.
foreach(mpi ${RANKLINE_MPIS})
  add_library(export-${mpi} MODULE mpi/team_mpi.c)
  set_target_properties(export-${mpi} PROPERTIES PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rankline)
  target_include_directories(export-${mpi} PRIVATE .)
  target_include_directories(export-${mpi} SYSTEM PRIVATE ${RANKLINE_MPI_${mpi}_INCLUDE_DIRS})
  target_link_libraries(export-${mpi} PRIVATE ${RANKLINE_MPI_${mpi}_LIBRARIES} PkgConfig::OTF2)
  install(TARGETS export-${mpi} DESTINATION lib/rankline)
endforeach()
