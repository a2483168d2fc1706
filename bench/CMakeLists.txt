add_executable(cuvis-cuda-bench allocation.cpp loading.cpp main.cpp opening.cpp report.cpp transfers.cpp)
target_link_libraries(cuvis-cuda-bench PRIVATE cuvis_cuda_test_support)
configure_file(pytorch_peer.py ${PROJECT_BINARY_DIR}/bench/pytorch_peer.py COPYONLY)
