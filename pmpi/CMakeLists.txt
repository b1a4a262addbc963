file(GLOB generator_sources CONFIGURE_DEPENDS generator/*.c)
add_executable(generate-wrappers ${generator_sources})
target_link_libraries(generate-wrappers support)
set_target_properties(generate-wrappers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.c)
set(table ${CMAKE_CURRENT_SOURCE_DIR}/calls.table)
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/include_mpi.c CONTENT "#include <mpi.h>\n")

foreach(mpi ${RANKLINE_MPIS})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${mpi})
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM RANKLINE_MPI_${mpi}_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(generate ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0 $<TARGET_FILE:generate-wrappers>)
  add_custom_command(
    OUTPUT ${folder}/functions.def ${folder}/wrappers.c ${folder}/fortran_entries.c ${folder}/coverage.tsv
    COMMAND ${CMAKE_C_COMPILER} -E -P ${includes} ../include_mpi.c -o mpi.i
    COMMAND ${generate} list mpi.i ${table} functions.def
    COMMAND ${generate} c mpi.i ${table} wrappers.c
    COMMAND ${generate} fortran mpi.i ${table} fortran_entries.c
    COMMAND ${generate} coverage mpi.i ${table} coverage.tsv
    WORKING_DIRECTORY ${folder}
    DEPENDS generate-wrappers ${table}
    VERBATIM)

  # It is not linked with MPI: see library.h.
  add_library(rankline-${mpi} SHARED ${sources} ${folder}/wrappers.c ${folder}/fortran_entries.c)
  target_include_directories(rankline-${mpi} PRIVATE . ${folder})
  target_include_directories(rankline-${mpi} SYSTEM PRIVATE ${RANKLINE_MPI_${mpi}_INCLUDE_DIRS})
  list(GET RANKLINE_MPI_${mpi}_LIBRARIES 0 library)
  string(JOIN ":" fortran_libraries ${RANKLINE_MPI_${mpi}_FORTRAN_LIBRARIES})
  target_compile_definitions(rankline-${mpi} PRIVATE BUILT_FOR="${mpi}" BUILT_LIBRARY="${library}"
                                                     BUILT_FORTRAN_LIBRARIES="${fortran_libraries}")
  target_link_libraries(rankline-${mpi} PRIVATE tracer)
  # Never unloaded, since exit handlers and thread destructors point into it.
  target_link_options(rankline-${mpi} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions
                      $<$<NOT:$<BOOL:${RANKLINE_SANITIZE}>>:LINKER:--no-undefined>)
  # Debugging information for the entry points would be most of the library and of its build time.
  set_source_files_properties(${folder}/fortran_entries.c PROPERTIES COMPILE_OPTIONS "-g0;-fno-sanitize=all")
  set_source_files_properties(${folder}/wrappers.c PROPERTIES COMPILE_OPTIONS -g1)
endforeach()

list(GET RANKLINE_MPIS 0 default_mpi)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK librankline-${default_mpi}.so ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/librankline.so SYMBOLIC)
