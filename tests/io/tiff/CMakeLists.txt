# The pixels and keys are compared with GDAL and tifffile in tests/bindings/python.
cuvis_cuda_add_suite(tiff_tests TARGETS host)
target_include_directories(tiff_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tiff_tests PRIVATE
  cuvis_cuda::cuvis_cuda_static cuvis_cuda_toolkit_headers fmt::fmt-header-only)
