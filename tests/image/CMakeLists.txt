cuvis_cuda_add_suite(image_tests SOURCES
  image_test.cpp measurement_test.cpp payload_test.cpp rearrange_test.cpp)
add_dependencies(image_tests test_remote)
