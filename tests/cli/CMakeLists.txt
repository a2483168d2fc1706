if(NOT TARGET cuvis-cuda)
  return()
endif()
find_package(PNG REQUIRED)

add_library(cli_faults MODULE faults.cpp)
target_include_directories(cli_faults PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cli_faults PRIVATE ${CMAKE_DL_LIBS})
# It is also loaded where no sanitizer's runtime has started.
target_compile_options(cli_faults PRIVATE -fno-sanitize=all)

add_library(cli_test_support OBJECT program.cpp)
target_link_libraries(cli_test_support PUBLIC cuvis_cuda_test_support PNG::PNG)

cuvis_cuda_add_suite(cli_tests
  SOURCES demo_test.cpp doctor_test.cpp open_test.cpp picture_test.cpp share_test.cpp)
cuvis_cuda_add_suite(command_line_tests SOURCES command_line_test.cpp TARGETS host)
foreach(suite cli_tests command_line_tests)
  target_link_libraries(${suite} PRIVATE cli_test_support)
  add_dependencies(${suite} cuvis-cuda cli_faults)
endforeach()
