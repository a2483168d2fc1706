cuvis_cuda_add_suite(envi_tests SOURCES
  atomic_save_test.cpp
  cubes.cpp
  data_test.cpp
  file_info_test.cpp
  gdal_test.cpp
  header_test.cpp
  other_programs_test.cpp
  pairing_test.cpp
  real_files_test.cpp
  save_test.cpp
  system_calls.cpp
  wavelengths_test.cpp)
