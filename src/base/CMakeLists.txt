target_sources(cuvis_cuda_objects PRIVATE
  log.cpp
  text.cpp)
