# What `cmake --install` gives a C project: the header, both libraries, and two ways to find them.
if(SKBUILD)
  return()
endif()
include(CMakePackageConfigHelpers)

# A user of the static library links these too.
set(private_libraries ${CORE_LIBRARIES} ${FEWOP_X86_LIBRARIES} pthread m)
list(REMOVE_DUPLICATES private_libraries)
list(TRANSFORM private_libraries PREPEND -l OUTPUT_VARIABLE private_flags)
list(JOIN private_flags " " private_flags)

# Both package files find the prefix from their own place, so that an installed tree can move.
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(fewop.pc.in fewop.pc @ONLY)
configure_package_config_file(
  fewop-config.cmake.in fewop-config.cmake
  INSTALL_DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/fewop
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(fewop-config-version.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS fewop_shared fewop_static)
install(FILES ${PROJECT_SOURCE_DIR}/include/fewop.h TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fewop.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fewop-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/fewop-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/fewop)
