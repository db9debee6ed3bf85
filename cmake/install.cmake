include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/blockfit)

install(DIRECTORY include/blockfit TYPE INCLUDE)
install(TARGETS blockfit EXPORT blockfit-targets)
foreach(tool blockfit-bake blockfit-inspect blockfit-tune)
  if(TARGET ${tool})
    install(TARGETS ${tool} EXPORT blockfit-targets)
  endif()
endforeach()
install(EXPORT blockfit-targets NAMESPACE blockfit:: DESTINATION ${package_dir})
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# A machine that had no Boost gets the downloaded Hana along with the package.
if(blockfit_hana_downloaded)
  install(DIRECTORY ${BLOCKFIT_HANA_DIR}/boost/hana DESTINATION ${package_dir}/hana/boost)
  install(FILES ${BLOCKFIT_HANA_DIR}/boost/hana.hpp DESTINATION ${package_dir}/hana/boost)
endif()

configure_package_config_file(cmake/blockfit-config.cmake.in blockfit-config.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(blockfit-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES
  ${PROJECT_BINARY_DIR}/blockfit-config.cmake
  ${PROJECT_BINARY_DIR}/blockfit-config-version.cmake
  cmake/blockfit-bake.cmake
  cmake/blockfit-check.cmake
  cmake/blockfit-compiled.cmake
  cmake/blockfit-hana.cmake
  cmake/blockfit-tools.cmake
  cmake/blockfit-untuned.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME blockfit-${PROJECT_VERSION})
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  include(CPack)
endif()
