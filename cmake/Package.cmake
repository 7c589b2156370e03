# `cmake --install` and the Debian package. The libraries install themselves in Targets.cmake.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/twinbench)
configure_package_config_file(cmake/twinbenchConfig.cmake.in twinbenchConfig.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(twinbenchConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/twinbenchConfig.cmake ${PROJECT_BINARY_DIR}/twinbenchConfigVersion.cmake
              cmake/HarnessDependencies.cmake cmake/AlgorithmDependencies.cmake
        DESTINATION ${package_folder})
install(EXPORT twinbench-harness NAMESPACE twinbench:: DESTINATION ${package_folder})
install(DIRECTORY algorithms apps bench io pipelines reference_cpu
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/twinbench
        FILES_MATCHING PATTERN *.hpp PATTERN *.cuh PATTERN templates EXCLUDE PATTERN page EXCLUDE)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(TWINBENCH_ALGORITHMS)
  install(EXPORT twinbench-algorithms NAMESPACE twinbench:: DESTINATION ${package_folder})
  file(RELATIVE_PATH modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/twinbench)
  set_target_properties(twinbench PROPERTIES INSTALL_RPATH "$ORIGIN/${modules};${CUDAToolkit_LIBRARY_DIR}")
  install(TARGETS twinbench)
  install(DIRECTORY experiments DESTINATION share/twinbench)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The twinbench project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "opencv-doc, libbenchmark-dev, libcli11-dev, libfmt-dev, libxxhash-dev, nlohmann-json3-dev, pkg-config, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "colmap, gstreamer1.0-plugins-good, openmpi-bin")
include(CPack)
