target_sources(cuvis_cuda_objects PRIVATE
  boundary.cpp
  channel.cpp
  convert.cpp
  device.cpp
  embed.cpp
  handles.cpp
  image.cpp
  ipc.cpp
  library.cpp
  measurement.cpp
  memory.cpp
  mirrored.cpp
  module.cpp
  peer.cpp
  resolver.cpp
  stream.cpp
  transfer.cpp)
