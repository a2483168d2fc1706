target_sources(cuvis_cuda_objects PRIVATE
  attachment.cpp
  board.cpp
  directory.cpp
  inbox.cpp
  joining.cpp
  member.cpp
  publisher.cpp
  reception.cpp
  ring.cpp
  slots.cpp
  subscriber.cpp)
