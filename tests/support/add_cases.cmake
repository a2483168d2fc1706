# Run by ctest: adds every case of a doctest program as "<target>: <case>".
function(add_cases program target environment timeout)
  execute_process(COMMAND ${program} --list-test-cases
    OUTPUT_VARIABLE listing RESULT_VARIABLE failed)
  if(failed)
    add_test("${target}: ${program} is built and starts" ${program} --list-test-cases)
    return()
  endif()
  execute_process(COMMAND ${program} --list-test-cases --test-suite=alone OUTPUT_VARIABLE alone)
  string(REPLACE ";" "\\;" listing "${listing}")
  string(REPLACE "\n" ";" lines "${listing}")
  foreach(case IN LISTS lines)
    if(case MATCHES "^(\\[doctest\\]|===|$)")
      continue()
    endif()
    # A comma would split doctest's filter in two.
    string(REPLACE "," "?" filter "${case}")
    string(FIND "${alone}" "\n${case}\n" position)
    string(COMPARE NOTEQUAL ${position} -1 runs_alone)
    add_test("${target}: ${case}" ${program} "--test-case=${filter}")
    set_tests_properties("${target}: ${case}" PROPERTIES
      LABELS ${target} TIMEOUT ${timeout} SKIP_RETURN_CODE 77 RUN_SERIAL ${runs_alone}
      ENVIRONMENT_MODIFICATION "${environment}")
  endforeach()
endfunction()
