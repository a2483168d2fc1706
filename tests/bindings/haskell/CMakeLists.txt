# The other process of the Haskell and OCaml tests.
add_executable(test_binding_publisher publisher.c)
target_link_libraries(test_binding_publisher PRIVATE cuvis_cuda::cuvis_cuda)

add_library(test_echoing_library SHARED echoing_library.c)
target_include_directories(test_echoing_library PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(test_echoing_library PROPERTIES
  OUTPUT_NAME cuvis_cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/echoing)

cuvis_cuda_add_binding_test(Haskell build "the source package and the manual's examples build")
cuvis_cuda_add_binding_test(Haskell memory "cubes load, and bad input is an exception")
cuvis_cuda_add_binding_test(Haskell lifetime "handles are freed once, and never while in use")
cuvis_cuda_add_binding_test(Haskell sharing "cubes pass to and from C with equal bytes")
cuvis_cuda_add_binding_test(Haskell channel "frames arrive from another process")
cuvis_cuda_add_binding_test(Haskell manual "the manual's examples run")
cuvis_cuda_add_binding_test(Haskell module "modules load and launch" TARGETS simulated gpu)
cuvis_cuda_add_binding_test(Haskell peer "peer access follows its scopes" TARGETS simulated)
cuvis_cuda_add_binding_test(Haskell structs "options reach the header's fields" TARGETS host)
cuvis_cuda_add_binding_test(Haskell unloadable "an unusable library is an exception" TARGETS host)
