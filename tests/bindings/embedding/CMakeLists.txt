set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
# A macro that cuvis_cuda.h defined a second time would otherwise be only a warning.
add_compile_options(-pedantic-errors)

add_library(cuvis_stand_in_3_5 SHARED sdk_3_5/measurements.c)
add_library(cuvis_stand_in_3_6 SHARED sdk_3_5/measurements.c sdk_3_6/cuda_group.c)
target_include_directories(cuvis_stand_in_3_5 INTERFACE sdk_3_5)
target_include_directories(cuvis_stand_in_3_6 INTERFACE sdk_3_6)

# A suite that includes cuvis_cuda.h after an SDK's header, as C and as C++, and links the library
# "before" or "after" that SDK.
function(add_suite_beside_sdk order version source)
  set(name ${order}_sdk_${version}_tests)
  cuvis_cuda_add_suite(${name} SOURCES ${source} bridge.c)
  target_link_libraries(${name} PRIVATE cuvis_stand_in_${version} cuvis_cuda::cpp)
  # CMake orders libraries as it likes, but puts link options ahead of them all.
  string(COMPARE EQUAL ${order} after sdk_is_first)
  set(first $<IF:${sdk_is_first},cuvis_stand_in_${version},cuvis_cuda>)
  target_link_options(${name} PRIVATE
    "SHELL:-Wl,--push-state,--no-as-needed \"$<TARGET_FILE:${first}>\" -Wl,--pop-state")
  target_compile_definitions(${name} PRIVATE SDK_IS_FIRST=${sdk_is_first})
endfunction()
add_suite_beside_sdk(after 3_5 beside_3_5_test.cpp)
add_suite_beside_sdk(before 3_5 beside_3_5_test.cpp)
add_suite_beside_sdk(after 3_6 after_3_6_test.cpp)
add_suite_beside_sdk(before 3_6 before_3_6_test.cpp)

cuvis_cuda_add_suite(embedding_tests SOURCES resolver_test.cpp two_copies_test.cpp)
target_include_directories(embedding_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples/camera)
add_dependencies(embedding_tests example_camera)
