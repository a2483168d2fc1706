cuvis_cuda_add_suite(reader_tests SOURCES reader_test.cpp TARGETS host)
target_include_directories(reader_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(reader_tests PRIVATE
  cuvis_cuda::cuvis_cuda_static cuvis_cuda_toolkit_headers fmt::fmt-header-only)

add_subdirectory(envi)
add_subdirectory(tiff)
