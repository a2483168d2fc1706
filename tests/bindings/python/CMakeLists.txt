if(NOT CUVIS_CUDA_BUILD_PYTHON)
  cuvis_cuda_add_script_test("Python" COMMAND sh -c
    "echo SKIPPED: needs the Python package, and for that scripts/python-requirements.txt && exit 77")
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

# Each file runs in a process of its own against each target.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
foreach(target IN LISTS CUVIS_CUDA_TEST_TARGETS)
  cuvis_cuda_test_environment(${target} environment)
  list(APPEND environment
    CUVIS_CUDA_BUILD_DIR=set:${PROJECT_BINARY_DIR}
    PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python)
  foreach(file IN LISTS files)
    string(REPLACE _test.py "" topic ${file})
    set(name "${target}: Python: ${topic}")
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${name} PROPERTIES
      LABELS ${target} TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION "${environment}")
  endforeach()
endforeach()
