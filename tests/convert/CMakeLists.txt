cuvis_cuda_add_suite(convert_tests BATCHED)
target_link_libraries(convert_tests PRIVATE cuvis_cuda::cpp)
target_compile_definitions(convert_tests PRIVATE
  STORED_STEPS="${PROJECT_SOURCE_DIR}/tests/compatibility/1.1/steps.json")

foreach(tool memcheck racecheck initcheck)
  cuvis_cuda_add_script_test("the kernels are clean under ${tool}" TARGET gpu UNSANITIZED
    NEEDS nvidia-smi compute-sanitizer
    COMMAND compute-sanitizer --tool ${tool} --report-api-errors no --error-exitcode 1
            $<TARGET_FILE:convert_tests> "--test-case=kernels *")
endforeach()
