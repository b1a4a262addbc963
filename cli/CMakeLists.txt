file(GLOB sources CONFIGURE_DEPENDS *.c run/*.c)
add_executable(rankline ${sources})
target_include_directories(rankline PRIVATE .)
target_link_libraries(rankline PRIVATE reader analysis report export_otf2 export_perfetto html settings format
                      Threads::Threads m)
foreach(mpi IN LISTS RANKLINE_MPIS)
  string(APPEND served "{\"${mpi}\",\"${RANKLINE_MPI_${mpi}_VERSION}\",\"${RANKLINE_MPI_${mpi}_COMPILER}\"},")
endforeach()
set_source_files_properties(installation.c PROPERTIES COMPILE_DEFINITIONS "SERVED_MPIS=${served}")
