cuvis_cuda_add_suite(envi_tests BATCHED)
target_link_libraries(envi_tests PRIVATE cuvis_cuda::cpp)
