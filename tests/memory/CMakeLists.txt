cuvis_cuda_add_suite(memory_tests SOURCES
  allocation_test.cpp fence_test.cpp foreign_context_test.cpp private_memory_test.cpp
  stream_test.cpp transfer_test.cpp wrap_test.cpp)
add_dependencies(memory_tests test_remote)
