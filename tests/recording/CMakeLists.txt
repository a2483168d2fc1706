cuvis_cuda_add_suite(recording_tests BATCHED)
target_include_directories(recording_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(recording_tests PRIVATE cuvis_cuda::cpp)
target_compile_definitions(recording_tests PRIVATE
  RECORDED_BY_1_0="${PROJECT_SOURCE_DIR}/tests/compatibility/1.0/frame")
