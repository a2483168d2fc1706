include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cuvis_cuda)

install(TARGETS cuvis_cuda cuvis_cuda_static cuvis_cuda_cpp EXPORT cuvis_cuda)
install(DIRECTORY include/ bindings/cpp/include/ TYPE INCLUDE)

if(CUVIS_CUDA_BUILD_PROGRAM)
  install(TARGETS cuvis-cuda)
endif()

install(EXPORT cuvis_cuda NAMESPACE cuvis_cuda:: FILE cuvis_cuda-targets.cmake
  DESTINATION ${package_folder})
write_basic_package_version_file(cuvis_cuda-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/cuvis_cuda-config.cmake ${PROJECT_BINARY_DIR}/cuvis_cuda-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/cuvis_cuda.pc.in cuvis_cuda.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cuvis_cuda.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A build has one CPack configuration, which belongs to its top project.
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/debian/package.cmake)
endif()
