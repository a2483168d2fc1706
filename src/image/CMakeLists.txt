target_sources(cuvis_cuda_objects PRIVATE
  band_match.cpp
  cube_file.cpp
  description.cpp
  image.cpp
  key_names.cpp
  measurement.cpp
  mirror.cpp
  sharing.cpp
  slabs.cpp
  texture.cpp
  wire.cpp)
