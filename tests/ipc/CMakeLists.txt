cuvis_cuda_add_suite(ipc_tests SOURCES
  descriptor_test.cpp fork_test.cpp lease_test.cpp protocol_test.cpp rendezvous_test.cpp
  sharing_test.cpp socket_folder_test.cpp)
add_dependencies(ipc_tests test_remote)
