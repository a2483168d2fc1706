add_executable(cuvis-cuda-bench
  allocation.cpp conversion.cpp crowd.cpp latency.cpp lines.cpp loading.cpp main.cpp opening.cpp
  reader.cpp recording.cpp report.cpp transfers.cpp word_kernels.cpp)
cuvis_cuda_compile_by_folder(cuvis-cuda-bench)
target_link_libraries(cuvis-cuda-bench PRIVATE cuvis_cuda_test_support cuvis_cuda::cpp)
foreach(peer pytorch_conversion.py pytorch_memory.py)
  configure_file(${peer} ${PROJECT_BINARY_DIR}/bench/${peer} COPYONLY)
endforeach()
