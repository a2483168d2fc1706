target_sources(cuvis_cuda_objects PRIVATE
  event_flag.cpp
  file_descriptor.cpp
  folder.cpp
  futex.cpp
  input_file.cpp
  kernel_table.cpp
  limits.cpp
  listener.cpp
  output_file.cpp
  private_memory.cpp
  process.cpp
  shared_library.cpp
  shared_memory.cpp
  small_objects.cpp
  socket.cpp
  system_error.cpp
  thread.cpp)
