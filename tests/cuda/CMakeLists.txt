set(code_folder ${PROJECT_BINARY_DIR}/test_code)
file(MAKE_DIRECTORY ${code_folder})
configure_file(kernels.ptx ${code_folder}/kernels.ptx COPYONLY)
cuvis_cuda_compile_kernels(add.cu ${code_folder}/add.fatbin -fatbin -arch=sm_75)
cuvis_cuda_compile_kernels(add.cu ${code_folder}/add_8.cubin -cubin -arch=sm_80)
cuvis_cuda_compile_kernels(add.cu ${code_folder}/add_9.cubin -cubin -arch=sm_90)

cuvis_cuda_add_suite(cuda_tests BATCHED SOURCES function_test.cpp module_test.cpp peer_test.cpp
  ${code_folder}/add.fatbin ${code_folder}/add_8.cubin ${code_folder}/add_9.cubin)
add_dependencies(cuda_tests test_remote)
