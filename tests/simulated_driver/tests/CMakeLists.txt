add_library(driver_bare_calls OBJECT bare_calls.cpp)
target_link_libraries(driver_bare_calls PUBLIC cuvis_cuda_test_support)
add_executable(driver_peer peer.cpp)
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)
cuvis_cuda_compile_kernels(kernels.cu ${kernels}.ptx -ptx)
cuvis_cuda_compile_kernels(kernels.cu ${kernels}.fatbin -fatbin -arch=sm_75)

# These must pass alike on both drivers: a failure on a GPU shows where the simulation is wrong.
cuvis_cuda_add_suite(driver_facts BATCHED TARGETS simulated gpu
  SOURCES contexts_test.cpp memory_test.cpp modules_test.cpp sharing_test.cpp streams_test.cpp
          ${kernels}.ptx ${kernels}.fatbin)
cuvis_cuda_add_suite(simulator_controls TARGETS simulated SOURCES controls_test.cpp)

foreach(program driver_peer driver_facts simulator_controls)
  target_link_libraries(${program} PRIVATE driver_bare_calls)
endforeach()
add_dependencies(driver_facts driver_peer)
add_dependencies(simulator_controls driver_peer)
