include_guard()

# Adds a command as a test of the host, or of TARGET. It is skipped where its GPU or a program
# that it NEEDS is missing, and with UNSANITIZED in a build whose library needs a sanitizer's runtime.
function(cuvis_cuda_add_script_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "UNSANITIZED" "TARGET" "NEEDS;COMMAND")
  if(NOT test_TARGET)
    set(test_TARGET host)
  endif()
  if(NOT test_TARGET IN_LIST CUVIS_CUDA_TEST_TARGETS)
    return()
  endif()
  set(script "")
  foreach(program IN LISTS test_NEEDS)
    string(APPEND script "command -v ${program} || skip 'needs ${program}'\n")
  endforeach()
  if(test_TARGET STREQUAL "gpu")
    string(APPEND script "test -e /dev/nvidiactl || nvidia-smi -L || skip 'needs a GPU'\n")
  endif()
  if(test_UNSANITIZED AND CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    string(APPEND script "skip 'needs a library built without sanitizers'\n")
  endif()
  add_test(NAME "${test_TARGET}: ${name}" COMMAND sh -c
    "skip() {\n echo SKIPPED: $1\n exit 77\n}\n${script}exec \"$@\"" sh ${test_COMMAND})
  set_tests_properties("${test_TARGET}: ${name}" PROPERTIES
    LABELS ${test_TARGET} TIMEOUT ${test_timeout} SKIP_RETURN_CODE 77
    ENVIRONMENT "CUVIS_CUDA_TEST_TARGET=${test_TARGET};CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
endfunction()
