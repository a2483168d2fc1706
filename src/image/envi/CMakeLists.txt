target_sources(cuvis_cuda_objects PRIVATE
  comments.cpp
  companions.cpp
  destination.cpp
  encoding.cpp
  file_names.cpp
  file_type.cpp
  header.cpp
  header_writer.cpp
  metadata.cpp
  open.cpp
  pairing.cpp
  save.cpp
  save_plan.cpp
  values.cpp
  wavelengths.cpp)
