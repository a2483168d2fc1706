find_package(doctest REQUIRED)

set(CUVIS_CUDA_TEST_TARGETS "host;simulated;gpu" CACHE STRING "What the suite runs against")
# The machines of simulated_driver/profiles.cpp.
set(simulated_profiles rtx orin wsl2 cuda-12.0)
set(simulated_driver_folder ${PROJECT_BINARY_DIR}/simulated_driver)
set(test_timeout 120)

# What a test of the given target needs in its environment, as ENVIRONMENT_MODIFICATION. The loader
# path alone chooses the simulated driver.
function(cuvis_cuda_test_environment target result)
  set(environment CUVIS_CUDA_TEST_TARGET=set:${target})
  if(target STREQUAL "simulated")
    list(APPEND environment LD_LIBRARY_PATH=path_list_prepend:${simulated_driver_folder})
  endif()
  set(${result} ${environment} PARENT_SCOPE)
endfunction()

# Makes ctest call the function of support/FUNCTION.cmake for a program, with the given arguments.
function(cuvis_cuda_add_cases function program variant arguments)
  string(MAKE_C_IDENTIFIER "${program}_${variant}" script)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${script}.cmake)
  file(GENERATE OUTPUT ${script} CONTENT
    "include([[${PROJECT_SOURCE_DIR}/tests/support/${function}.cmake]])
     ${function}([[$<TARGET_FILE:${program}>]] ${arguments})\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# Runs a suite again on a target, with the further variables, as "<variant>: <suite>".
function(cuvis_cuda_add_variant suite target variant label)
  if(NOT target IN_LIST CUVIS_CUDA_TEST_TARGETS)
    return()
  endif()
  cuvis_cuda_test_environment(${target} environment)
  list(APPEND environment ${ARGN})
  cuvis_cuda_add_cases(add_variant ${suite} "${variant}"
    "[[${variant}]] ${label} [[${environment}]] ${test_timeout}")
endfunction()

# Builds a doctest program, and runs each of its cases in a process of its own against each target.
# With BATCHED the cases share processes where there is a driver: see support/batch.hpp.
# With PROFILES they also run under each profile of the simulated driver, with the label "profile".
# Without SOURCES it takes every .cpp file in and below the calling folder.
function(cuvis_cuda_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "BATCHED;PROFILES" "" "SOURCES;TARGETS")
  if(NOT suite_SOURCES)
    file(GLOB_RECURSE suite_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_executable(${name} ${suite_SOURCES})
  cuvis_cuda_compile_by_folder(${name})
  cuvis_cuda_compile_as_test(${name})
  target_link_libraries(${name} PRIVATE cuvis_cuda_test_support)
  foreach(target IN LISTS CUVIS_CUDA_TEST_TARGETS)
    if(suite_TARGETS AND NOT target IN_LIST suite_TARGETS)
      continue()
    endif()
    cuvis_cuda_test_environment(${target} environment)
    cuvis_cuda_add_cases(add_cases ${name} ${target}
      "${target} [[${environment}]] ${test_timeout} ${suite_BATCHED}")
  endforeach()
  if(suite_PROFILES)
    foreach(profile IN LISTS simulated_profiles)
      cuvis_cuda_add_variant(${name} simulated ${profile} profile SIMULATED_CUDA_PROFILE=set:${profile})
    endforeach()
  endif()
endfunction()

# Adds `run STEP` of the calling folder as a test of each of the TARGETS, or of all. The step `build`
# runs once, before the others. Both find the library and the programs as an installed user does.
function(cuvis_cuda_add_binding_test language step promise)
  cmake_parse_arguments(PARSE_ARGV 3 binding "" "" "TARGETS")
  set(name "${language}: ${promise}")
  foreach(target IN LISTS CUVIS_CUDA_TEST_TARGETS)
    if(binding_TARGETS AND NOT target IN_LIST binding_TARGETS)
      continue()
    endif()
    cuvis_cuda_add_script_test("${name}" UNSANITIZED TARGET ${target}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${step} ${CMAKE_CURRENT_BINARY_DIR})
    cuvis_cuda_test_environment(${target} environment)
    list(APPEND environment
      LD_LIBRARY_PATH=path_list_prepend:${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
      PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    if(target STREQUAL "host")
      list(APPEND environment CUDA_VISIBLE_DEVICES=set:-1)
    endif()
    set_property(TEST "${target}: ${name}" PROPERTY ENVIRONMENT_MODIFICATION ${environment})
    if(step STREQUAL "build")
      set_tests_properties("${target}: ${name}" PROPERTIES FIXTURES_SETUP ${language} TIMEOUT 600)
      return()
    endif()
    set_tests_properties("${target}: ${name}" PROPERTIES FIXTURES_REQUIRED ${language})
  endforeach()
endfunction()

include(${PROJECT_SOURCE_DIR}/cmake/script_test.cmake)
include(build_time.cmake)
add_subdirectory(support)
add_subdirectory(simulated_driver)
foreach(folder abi api bindings channel cli compatibility convert cuda fuzz image io ipc layering
    memory packaging platform recording survival)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(bindings/haskell)
add_subdirectory(bindings/ocaml)
add_subdirectory(bindings/python)
