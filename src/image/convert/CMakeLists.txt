target_sources(cuvis_cuda_objects PRIVATE
  conversion.cpp
  embedded_kernels.cpp
  header_keys.cpp
  on_gpu.cpp
  on_host.cpp
  pass.cpp
  references.cpp
  running.cpp
  selection.cpp
  tiling.cpp)
