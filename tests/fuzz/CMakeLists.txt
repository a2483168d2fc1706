add_library(fuzz_targets STATIC
  certificate.cpp descriptor.cpp header.cpp npy.cpp payload.cpp script.cpp socket.cpp steps.cpp
  tiff.cpp)
cuvis_cuda_compile_by_folder(fuzz_targets)
target_include_directories(fuzz_targets PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_targets PUBLIC
  cuvis_cuda::cuvis_cuda_static cuvis_cuda_toolkit_headers fmt::fmt-header-only)

cuvis_cuda_add_suite(fuzz_tests SOURCES seeds_test.cpp TARGETS host)
cuvis_cuda_add_suite(limits_tests SOURCES limits_test.cpp TARGETS host simulated)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_compile_definitions(limits_tests PRIVATE IS_SANITIZED)
endif()
foreach(suite fuzz_tests limits_tests)
  target_link_libraries(${suite} PRIVATE fuzz_targets)
endforeach()

# Only the build of scripts/fuzz has libFuzzer to link; the others see that this compiles.
if(CUVIS_CUDA_FUZZ)
  # The tests run on the same objects. Their own code takes longer to optimize than to run.
  foreach(target cuvis_cuda_objects fuzz_targets)
    target_compile_options(${target} PRIVATE -O1 -fsanitize=fuzzer-no-link)
  endforeach()
  # No fuzzer reaches these loops over pixels, and tracing each comparison would slow the tests.
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/convert/cpu/cpu_kernel.cpp
    TARGET_DIRECTORY cuvis_cuda_objects APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
  add_executable(fuzzer libfuzzer.cpp)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT libfuzzer.cpp)
endif()
target_link_libraries(fuzzer PRIVATE fuzz_targets)
