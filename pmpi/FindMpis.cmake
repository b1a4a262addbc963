# Finds one MPI of each family by asking its compiler wrapper; CMake's FindMPI can hold only one at a time.
#
#   RANKLINE_MPIS                          "openmpi" and "mpich" as found, the default first
#   RANKLINE_MPI_<name>_VERSION
#   RANKLINE_MPI_<name>_COMPILER           its mpicc
#   RANKLINE_MPI_<name>_INCLUDE_DIRS
#   RANKLINE_MPI_<name>_LIBRARIES          full paths, the MPI library first
#   RANKLINE_MPI_<name>_FORTRAN_COMPILER   may be empty
#   RANKLINE_MPI_<name>_FORTRAN_LIBRARIES  full paths of the Fortran bindings; may be empty

set(RANKLINE_MPICC "${MPI_C_COMPILER}" CACHE STRING
    "MPI C compiler wrappers to build for, the default first (empty: those on PATH)")

# The include folders and the full paths of the MPI libraries on the command line that a wrapper would run.
function(rankline_ask_wrapper wrapper includes_result libraries_result)
  execute_process(COMMAND ${wrapper} -show OUTPUT_VARIABLE line ERROR_QUIET)
  separate_arguments(words UNIX_COMMAND "${line}")
  set(includes "")
  set(folders "")
  set(names "")
  set(libraries "")
  foreach(word IN LISTS words)
    if(word MATCHES "^-I(.+)")
      list(APPEND includes ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-L(.+)")
      list(APPEND folders ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-l(mpi.*)")
      list(APPEND names ${CMAKE_MATCH_1})
    endif()
  endforeach()
  foreach(name IN LISTS names)
    find_library(library ${name} PATHS ${folders} NO_DEFAULT_PATH)
    find_library(library ${name})
    if(library)
      list(APPEND libraries ${library})
    endif()
    unset(library CACHE)
  endforeach()
  set(${includes_result} "${includes}" PARENT_SCOPE)
  set(${libraries_result} "${libraries}" PARENT_SCOPE)
endfunction()

# "openmpi" or "mpich", which stands for its descendants too. Sets nothing for any other MPI.
function(rankline_mpi_family wrapper name_result version_result)
  file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/family.c [[
#include <mpi.h>
#if defined(OPEN_MPI)
family openmpi OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION . OMPI_RELEASE_VERSION
#elif defined(MPICH_VERSION)
family mpich MPICH_VERSION
#endif
]])
  execute_process(COMMAND ${wrapper} -E -P ${PROJECT_BINARY_DIR}/CMakeFiles/family.c OUTPUT_VARIABLE text ERROR_QUIET)
  if(text MATCHES "family (openmpi|mpich) ([^\n]*)")
    set(${name_result} ${CMAKE_MATCH_1} PARENT_SCOPE)
    string(REGEX REPLACE "[ \"]" "" version "${CMAKE_MATCH_2}")
    set(${version_result} "${version}" PARENT_SCOPE)
  endif()
endfunction()

function(rankline_add_mpi wrapper)
  get_filename_component(compiler ${wrapper} PROGRAM)
  set(name "")
  if(compiler)
    rankline_mpi_family(${compiler} name version)
    rankline_ask_wrapper(${compiler} includes libraries)
  endif()
  if(NOT name OR NOT libraries)
    if(RANKLINE_MPICC)
      message(FATAL_ERROR "${wrapper} is not a working compiler wrapper of Open MPI or of the MPICH family.")
    endif()
    return()
  endif()
  if(name IN_LIST RANKLINE_MPIS)
    return()
  endif()

  string(REGEX REPLACE "mpicc([^/]*)$" "mpif90\\1" fortran ${compiler})
  set(bindings "")
  if(EXISTS ${fortran} AND NOT fortran STREQUAL compiler)
    rankline_ask_wrapper(${fortran} unused bindings)
    list(FILTER bindings INCLUDE REGEX "(fort|mpifh|usempi)[^/]*$")
  else()
    set(fortran "")
  endif()

  message(STATUS "Found MPI ${name} ${version}: ${compiler}")
  set(RANKLINE_MPIS ${RANKLINE_MPIS} ${name} PARENT_SCOPE)
  set(RANKLINE_MPI_${name}_VERSION "${version}" PARENT_SCOPE)
  set(RANKLINE_MPI_${name}_COMPILER "${compiler}" PARENT_SCOPE)
  set(RANKLINE_MPI_${name}_INCLUDE_DIRS "${includes}" PARENT_SCOPE)
  set(RANKLINE_MPI_${name}_LIBRARIES "${libraries}" PARENT_SCOPE)
  set(RANKLINE_MPI_${name}_FORTRAN_COMPILER "${fortran}" PARENT_SCOPE)
  set(RANKLINE_MPI_${name}_FORTRAN_LIBRARIES "${bindings}" PARENT_SCOPE)
endfunction()

set(RANKLINE_MPIS "")
set(wrappers ${RANKLINE_MPICC})
if(NOT wrappers)
  set(wrappers mpicc mpicc.openmpi mpicc.mpich)
endif()
foreach(wrapper IN LISTS wrappers)
  rankline_add_mpi(${wrapper})
endforeach()
if(NOT RANKLINE_MPIS)
  message(FATAL_ERROR "No MPI was found. Load its module, or name its wrapper: -DRANKLINE_MPICC=/path/to/mpicc")
endif()
