target_sources(cuvis_cuda_objects PRIVATE
  client.cpp
  connection.cpp
  descriptor.cpp
  exporter.cpp
  greeting.cpp
  importer.cpp
  rendezvous.cpp
  server.cpp)
