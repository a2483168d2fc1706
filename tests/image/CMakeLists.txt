cuvis_cuda_add_suite(image_tests SOURCES
  image_test.cpp measurement_test.cpp payload_test.cpp rearrange_test.cpp)
add_dependencies(image_tests test_remote)

include(${PROJECT_SOURCE_DIR}/cmake/script_test.cmake)
foreach(tool memcheck racecheck initcheck)
  cuvis_cuda_add_script_test("the kernels are clean under ${tool}" TARGET gpu UNSANITIZED
    NEEDS nvidia-smi compute-sanitizer
    COMMAND compute-sanitizer --tool ${tool} --report-api-errors no --error-exitcode 1
            $<TARGET_FILE:image_tests> "--test-case=kernels *")
endforeach()
