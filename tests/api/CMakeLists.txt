cuvis_cuda_add_suite(api_tests BATCHED SOURCES
  arguments_test.cpp capture_test.cpp device_test.cpp driver_search_test.cpp guest_test.cpp
  handles_test.cpp limits_test.cpp)

add_executable(test_dlopen_host dlopen_host_main.cpp)
target_include_directories(test_dlopen_host PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_dlopen_host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(api_tests test_dlopen_host test_remote)
