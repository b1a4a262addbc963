# What is installed, and the packages. Every file finds the others from its own place, so the tree can move.
# That is why the folders are bin, lib and share on every system.

install(TARGETS rankline rankline-reader RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/rankline DESTINATION include)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/rankline OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/rankline)

function(rankline_install_pc template library)
  configure_file(${template} ${PROJECT_BINARY_DIR}/lib/pkgconfig/${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${library}.pc DESTINATION lib/pkgconfig)
endfunction()

list(GET RANKLINE_MPIS 0 default_mpi)
set(mpi ${default_mpi})
rankline_install_pc(rankline.pc.in rankline)
rankline_install_pc(rankline-reader.pc.in rankline-reader)
foreach(mpi IN LISTS RANKLINE_MPIS)
  rankline_install_pc(rankline.pc.in rankline-${mpi})
  install(TARGETS rankline-${mpi} LIBRARY DESTINATION lib)
endforeach()
install(FILES ${PROJECT_BINARY_DIR}/lib/librankline.so DESTINATION lib)

include(CMakePackageConfigHelpers)
configure_file(RanklineConfig.cmake.in RanklineConfig.cmake @ONLY)
write_basic_package_version_file(RanklineConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/RanklineConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/RanklineConfigVersion.cmake
        DESTINATION lib/cmake/Rankline)

configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile DESTINATION share/modulefiles/rankline RENAME ${PROJECT_VERSION})

# The command writes its own man pages and completion, which a cross-compiled one cannot do here.
if(NOT CMAKE_CROSSCOMPILING)
  set(manual ${CMAKE_CURRENT_BINARY_DIR}/manual)
  add_custom_command(OUTPUT ${manual}/rankline
    COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
    COMMAND rankline manual ${manual}
    COMMAND ${CMAKE_COMMAND} -E cat ${CMAKE_CURRENT_SOURCE_DIR}/completion.bash ${manual}/options.bash > ${manual}/rankline
    DEPENDS rankline completion.bash VERBATIM)
  add_custom_target(manual ALL DEPENDS ${manual}/rankline)
  install(DIRECTORY ${manual}/ DESTINATION share/man/man1 FILES_MATCHING PATTERN *.1)
  install(FILES ${manual}/rankline DESTINATION share/bash-completion/completions)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME rankline)
set(CPACK_PACKAGE_VENDOR "The Rankline authors")
set(CPACK_PACKAGE_CONTACT "The Rankline authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Records every MPI call of a program, and explains where its time went")
set(CPACK_PACKAGE_FILE_NAME rankline-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libunwind8)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME rankline-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES /[.]git/ ${PROJECT_SOURCE_DIR}/build /node_modules/ /__pycache__/)
include(CPack)
