target_sources(cuvis_cuda_objects PRIVATE
  destination.cpp
  encoding.cpp
  file_names.cpp
  header.cpp
  header_writer.cpp
  metadata.cpp
  open.cpp
  pairing.cpp
  save.cpp
  values.cpp
  wavelengths.cpp)
