include(${PROJECT_SOURCE_DIR}/cmake/script_test.cmake)

add_library(cuvis_cuda_vendor_interface OBJECT ${PROJECT_SOURCE_DIR}/abi/vendor_interface.cpp)
target_include_directories(cuvis_cuda_vendor_interface PRIVATE ${PROJECT_SOURCE_DIR}/include)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
set(pedantic -fsyntax-only -pedantic-errors -Wall -Wextra -Wundef -Werror)
cuvis_cuda_add_script_test("each public header compiles alone as pedantic C99"
  COMMAND ${CMAKE_C_COMPILER} -std=c99 ${pedantic} -Wstrict-prototypes -x c ${headers})
cuvis_cuda_add_script_test("each public header compiles alone as pedantic C++11"
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++11 ${pedantic} -x c++ ${headers})

cuvis_cuda_add_script_test("the library exports its API alone and needs only the runtimes"
  UNSANITIZED NEEDS python3 nm readelf
  COMMAND python3 ${PROJECT_SOURCE_DIR}/abi/linkage $<TARGET_FILE:cuvis_cuda>)

set(cases ${CMAKE_CURRENT_SOURCE_DIR}/checks_test.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cases})
file(STRINGS ${cases} definitions REGEX "def test_")
foreach(definition IN LISTS definitions)
  string(REGEX REPLACE ".*def test_([a-z0-9_]+).*" "\\1" case "${definition}")
  string(REPLACE "_" " " promise ${case})
  set(needs python3 nm readelf)
  if(case MATCHES "^check_")
    list(APPEND needs abidiff)
  endif()
  cuvis_cuda_add_script_test("the ABI ${promise}" NEEDS ${needs}
    COMMAND python3 -B ${cases} -k *.test_${case})
endforeach()
