# What `cmake --install` gives. A wheel has the component `python` alone.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)

install(TARGETS parifold EXPORT parifold INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS parifold_cli parifold_oai)
install(DIRECTORY include/parifold TYPE INCLUDE)
install(FILES adapters/oai/turbo_rx_gpu.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/parifold/oai)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/parifold)
install(EXPORT parifold NAMESPACE parifold:: FILE parifold-config.cmake DESTINATION ${package_folder})
# Another project may also use the build folder, by naming it in parifold_DIR.
export(EXPORT parifold NAMESPACE parifold:: FILE ${PROJECT_BINARY_DIR}/parifold-config.cmake)
# Any later release serves.
write_basic_package_version_file(parifold-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/parifold-config-version.cmake DESTINATION ${package_folder})

# The paths are relative, so that `cmake --install --prefix` works.
file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/parifold.pc.in parifold.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/parifold.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
