cuvis_cuda_add_suite(convert_tests BATCHED)
cuvis_cuda_optimize_sources(convert_tests -O1 tests/convert/cubes.cpp tests/convert/property_test.cpp)
target_link_libraries(convert_tests PRIVATE cuvis_cuda::cpp)
target_compile_definitions(convert_tests PRIVATE
  STORED_STEPS="${PROJECT_SOURCE_DIR}/tests/compatibility/1.1/steps.json")

foreach(tool memcheck racecheck initcheck)
  cuvis_cuda_add_script_test("the kernels are clean under ${tool}" TARGET gpu UNSANITIZED
    NEEDS nvidia-smi compute-sanitizer
    COMMAND compute-sanitizer --tool ${tool} --report-api-errors no --error-exitcode 1
            $<TARGET_FILE:convert_tests> "--test-case=kernels *")
endforeach()

# The kernels as other GPUs get them. The first process compiles the PTX, and the others find the
# result in the driver's cache.
cuvis_cuda_add_variant(convert_tests gpu "gpu from PTX" gpu CUDA_FORCE_PTX_JIT=set:1
  CUDA_CACHE_DISABLE=set:0 CUDA_CACHE_PATH=set:${CMAKE_CURRENT_BINARY_DIR}/jit-cache)
cuvis_cuda_add_variant(convert_tests gpu "gpu with little memory" gpu
  CUVIS_CUDA_DISABLE_FEATURES=set:large_shared_memory,dedicated_memory)
if("simulated" IN_LIST CUVIS_CUDA_TEST_TARGETS)
  cuvis_cuda_test_environment(simulated environment)
  add_test(NAME "rtx: the kernels" COMMAND convert_tests
    "--test-case=kernels *,steps take spectra of a thousand*")
  set_tests_properties("rtx: the kernels" PROPERTIES LABELS profile TIMEOUT ${test_timeout}
    ENVIRONMENT_MODIFICATION "${environment};SIMULATED_CUDA_PROFILE=set:rtx")
endif()
