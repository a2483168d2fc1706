if(NOT TARGET cuvis-cuda)
  return()
endif()
find_package(PNG REQUIRED)

add_library(cli_faults MODULE faults.cpp)
target_include_directories(cli_faults PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cli_faults PRIVATE ${CMAKE_DL_LIBS})
# It is also loaded where no sanitizer's runtime has started.
target_compile_options(cli_faults PRIVATE -fno-sanitize=all)

add_library(cli_test_support OBJECT channel.cpp program.cpp)
cuvis_cuda_compile_as_test(cli_test_support)
target_link_libraries(cli_test_support PUBLIC cuvis_cuda_test_support cuvis_cuda::cpp PNG::PNG)

cuvis_cuda_add_suite(cli_tests
  SOURCES convert_test.cpp demo_test.cpp doctor_test.cpp replay_test.cpp share_test.cpp)
# These ask nothing of a real GPU that those above do not, and start many processes, for each of
# which a real driver takes a fifth of a second.
cuvis_cuda_add_suite(cli_detail_tests
  SOURCES lines_test.cpp list_test.cpp open_test.cpp picture_test.cpp publish_test.cpp record_test.cpp
    watch_test.cpp
  TARGETS host simulated)
cuvis_cuda_add_suite(command_line_tests
  SOURCES command_line_test.cpp files_test.cpp
  TARGETS host)
cuvis_cuda_add_suite(cli_text_tests SOURCES text_test.cpp TARGETS host)
target_link_libraries(cli_text_tests PRIVATE fuzz_targets)
foreach(suite cli_tests cli_detail_tests command_line_tests cli_text_tests)
  target_link_libraries(${suite} PRIVATE cli_test_support)
  add_dependencies(${suite} cuvis-cuda cli_faults)
endforeach()
