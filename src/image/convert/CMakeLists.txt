target_sources(cuvis_cuda_objects PRIVATE
  conversion.cpp
  describer.cpp
  embedded_kernels.cpp
  georeferencing.cpp
  header_keys.cpp
  key_lists.cpp
  no_data.cpp
  on_gpu.cpp
  on_host.cpp
  pass.cpp
  references.cpp
  running.cpp
  selection.cpp
  target_check.cpp
  tiling.cpp)
