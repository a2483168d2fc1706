target_sources(cuvis_cuda_objects PRIVATE
  code.cpp
  driver.cpp
  fences.cpp
  function.cpp
  gpu.cpp
  jit.cpp
  module.cpp
  peer.cpp
  pointer.cpp
  stream.cpp)
