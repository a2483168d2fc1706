add_library(cuvis_cuda_test_support STATIC
  batch.cpp buffers.cpp driver.cpp emulator.cpp files.cpp foreign_memory.cpp main.cpp pattern.cpp
  process.cpp target.cpp)
cuvis_cuda_compile_by_folder(cuvis_cuda_test_support)
# A program with a main() of its own takes neither main.cpp nor what calls doctest.
set_source_files_properties(buffers.cpp main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cuvis_cuda_test_support PUBLIC ..)
target_link_libraries(cuvis_cuda_test_support PUBLIC
  cuvis_cuda::cuvis_cuda cuvis_cuda_toolkit_headers doctest::doctest Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(cuvis_cuda_test_support
  PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  PRIVATE DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/envi")
add_dependencies(cuvis_cuda_test_support cuvis_cuda_simulated_driver)
cuvis_cuda_optimize_sources(cuvis_cuda_test_support -O2 tests/support/pattern.cpp)

add_executable(test_remote remote_main.cpp)
cuvis_cuda_compile_as_test(test_remote)
target_link_libraries(test_remote PRIVATE cuvis_cuda_test_support)
