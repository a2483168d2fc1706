foreach(program peer stress_worker)
  add_executable(test_channel_${program} ${program}_main.cpp)
  target_link_libraries(test_channel_${program} PRIVATE cuvis_cuda_test_support)
endforeach()
cuvis_cuda_compile_as_test(test_channel_peer)

cuvis_cuda_add_suite(channel_tests BATCHED PROFILES SOURCES
  death_test.cpp follow_test.cpp frame_test.cpp joining_test.cpp line_publisher_test.cpp live_test.cpp
  measurement_test.cpp name_test.cpp policy_test.cpp protection_test.cpp protocol_test.cpp
  publisher_test.cpp waiting_test.cpp window_test.cpp)
add_dependencies(channel_tests test_channel_peer test_remote)

cuvis_cuda_add_suite(channel_stress_tests SOURCES stress_camera.cpp stress_test.cpp)
add_dependencies(channel_stress_tests test_channel_stress_worker)

# It replaces operator new.
cuvis_cuda_add_suite(channel_allocation_tests SOURCES allocation_test.cpp)

# The models are the same for every processor.
if(NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(check python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/model/check.py)
  cuvis_cuda_add_script_test("model: the channel's code has the accesses that the models quote"
    NEEDS python3 COMMAND ${check} code)
  foreach(model frames lines allowances waking)
    cuvis_cuda_add_script_test("model: the protocol for ${model} holds with weak memory ordering"
      NEEDS python3 spin cc COMMAND ${check} ${model})
  endforeach()
endif()
