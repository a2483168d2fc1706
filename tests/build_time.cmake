# What shortens the tests' builds and runs. None of it changes a Release library or program.

# Saves a second or two for each unit. GCC forgets the headers' own #pragmas against warnings, so
# this is not for code that it optimizes fully.
function(cuvis_cuda_precompile_standard_headers target)
  set(headers algorithm atomic charconv chrono cmath condition_variable deque filesystem fstream
    functional future iostream list map memory mutex numeric random ranges set span sstream thread
    unordered_map variant ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# For code that only tests run: optimizing its assertions takes longer than running them.
function(cuvis_cuda_compile_as_test target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Og>)
  target_precompile_headers(${target} REUSE_FROM cuvis_cuda_test_headers)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.c$")
  set_property(SOURCE ${sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# Optimizes sources that loop over whole cubes, in a build that does not optimize the rest. Their
# paths are from the project's root.
function(cuvis_cuda_optimize_sources target level)
  if(NOT CMAKE_BUILD_TYPE MATCHES "^(Sanitized|Emulated)$" OR NOT TARGET ${target})
    return()
  endif()
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS ${level})
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# A sanitizer's report needs only line numbers.
add_compile_options($<$<CONFIG:Sanitized>:-g1>)

# The one header serves programs and static libraries, and would not fit both -fPIE and -fPIC.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
file(GENERATE OUTPUT test_headers.cpp CONTENT "")
add_library(cuvis_cuda_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp)
target_compile_options(cuvis_cuda_test_headers PRIVATE $<$<CONFIG:Release>:-Og>)
target_link_libraries(cuvis_cuda_test_headers PRIVATE Threads::Threads)
cuvis_cuda_precompile_standard_headers(cuvis_cuda_test_headers)

if(CMAKE_BUILD_TYPE MATCHES "^(Sanitized|Emulated)$")
  cuvis_cuda_precompile_standard_headers(cuvis_cuda_objects fmt/format.h)
  # A precompiled header fits only the options that it was made with, and this file has its own.
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/convert/cpu/cpu_kernel.cpp
    TARGET_DIRECTORY cuvis_cuda_objects PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()
cuvis_cuda_optimize_sources(cuvis-cuda -O1 cli/demo/landscape.cpp cli/demo/scene.cpp)
