# The folders are fixed, not GNUInstallDirs', because the parts find each other by these relative paths.
install(TARGETS blastoff EXPORT blastoff LIBRARY DESTINATION lib)
install(TARGETS blastoff_engine LIBRARY DESTINATION lib)
install(TARGETS blastoff_command RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs/ DESTINATION share/blastoff)
install(FILES ${PROJECT_SOURCE_DIR}/include/blastoff.h DESTINATION include)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/blastoff RENAME copyright)

get_target_property(headers blastoff INTERFACE_INCLUDE_DIRECTORIES)
set_property(TARGET blastoff PROPERTY INTERFACE_INCLUDE_DIRECTORIES
  $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:include>)
install(EXPORT blastoff NAMESPACE blastoff:: FILE blastoffConfig.cmake DESTINATION lib/cmake/blastoff)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(blastoffConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/blastoffConfigVersion.cmake DESTINATION lib/cmake/blastoff)

configure_file(blastoff.pc.in blastoff.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/blastoff.pc DESTINATION lib/pkgconfig)

# Writing the page runs the command.
if(NOT CMAKE_CROSSCOMPILING AND NOT BLASTOFF_SANITIZE)
  set(settings ${PROJECT_SOURCE_DIR}/docs/settings.md)
  add_custom_command(OUTPUT blastoff.1
    COMMAND ${CMAKE_COMMAND} -DBLASTOFF=$<TARGET_FILE:blastoff_command> -DSETTINGS=${settings}
            -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_SOURCE_DIR}/man_page.cmake
    DEPENDS blastoff_command ${settings} blastoff.1.in man_page.cmake
    VERBATIM)
  add_custom_target(man_page ALL DEPENDS blastoff.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/blastoff.1 DESTINATION share/man/man1)
endif()

include(debian.cmake)
