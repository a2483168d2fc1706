add_library(survival_support STATIC footprint.cpp roles.cpp scenarios.cpp)
target_link_libraries(survival_support PUBLIC cuvis_cuda_test_support)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_compile_definitions(survival_support PUBLIC IS_SANITIZED)
endif()

foreach(program peer victim)
  add_executable(test_survival_${program} ${program}_main.cpp)
  target_link_libraries(test_survival_${program} PRIVATE survival_support)
endforeach()

cuvis_cuda_add_suite(survival_tests SOURCES failure_test.cpp kill_test.cpp soak_test.cpp)
cuvis_cuda_add_suite(survival_threads_tests SOURCES threads_test.cpp)
foreach(suite survival_tests survival_threads_tests)
  target_link_libraries(${suite} PRIVATE survival_support)
  add_dependencies(${suite} test_survival_peer)
endforeach()
add_dependencies(survival_tests test_survival_victim)

# Going round all 2^30 numbers takes minutes, so this uses the table itself, with fewer.
cuvis_cuda_add_suite(survival_handle_tests SOURCES handles_test.cpp TARGETS host)
target_include_directories(survival_handle_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(survival_handle_tests PRIVATE cuvis_cuda::cuvis_cuda_static fmt::fmt-header-only)
