if(NOT CUVIS_CUDA_BUILD_PYTHON)
  cuvis_cuda_add_script_test("Python" COMMAND sh -c
    "echo SKIPPED: needs the Python package, and for that scripts/python-requirements.txt && exit 77")
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

file(GLOB topics CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
list(TRANSFORM topics REPLACE _test.py "")
# Where there is a driver, the topics of each batch share a process. They neither fork nor count
# memory.
set(batches basics spectra formats)
set(basics benchmarks comments companions conversion conversion_gdal files header_keys image kernels
  line_channel loader measurement_channel picture)
set(spectra calibration steps steps_lines steps_property steps_sklearn)
set(formats containers npy streaming tiff tiff_errors tiff_keys windows)
# These start first, since they spend most of their time starting other Pythons.
set(slow benchmarks ending frameworks manual protection relay torch tutorial vendor)

# Runs the files of the topics in one process. Tests with a higher COST start earlier.
function(add_python_test target name)
  cuvis_cuda_test_environment(${target} environment)
  list(APPEND environment
    CUVIS_CUDA_BUILD_DIR=set:${PROJECT_BINARY_DIR}
    PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python)
  set(cost 5)
  if(name IN_LIST slow OR name MATCHES ",")
    set(cost 20)
  endif()
  list(TRANSFORM ARGN REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0_test.py" OUTPUT_VARIABLE files)
  add_test(NAME "${target}: Python: ${name}" COMMAND ${Python_EXECUTABLE} -m pytest ${files})
  set_tests_properties("${target}: Python: ${name}" PROPERTIES LABELS ${target} COST ${cost}
    TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION "${environment}")
endfunction()

foreach(target IN LISTS CUVIS_CUDA_TEST_TARGETS)
  set(single ${topics})
  if(NOT target STREQUAL "host")
    foreach(batch IN LISTS batches)
      list(REMOVE_ITEM single ${${batch}})
      string(JOIN ", " name ${${batch}})
      add_python_test(${target} "${name}" ${${batch}})
    endforeach()
  endif()
  foreach(topic IN LISTS single)
    add_python_test(${target} ${topic} ${topic})
  endforeach()
endforeach()
