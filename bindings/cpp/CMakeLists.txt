# Headers only. Link it together with cuvis_cuda::cuvis_cuda or cuvis_cuda::cuvis_cuda_static.
add_library(cuvis_cuda_cpp INTERFACE)
add_library(cuvis_cuda::cpp ALIAS cuvis_cuda_cpp)
set_target_properties(cuvis_cuda_cpp PROPERTIES EXPORT_NAME cpp)
target_compile_features(cuvis_cuda_cpp INTERFACE cxx_std_17)
target_include_directories(cuvis_cuda_cpp INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
