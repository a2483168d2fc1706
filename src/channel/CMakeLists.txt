target_sources(cuvis_cuda_objects PRIVATE
  attachment.cpp
  board.cpp
  copy_on_write.cpp
  directory.cpp
  exit_notice.cpp
  frame_copy.cpp
  inbox.cpp
  joining.cpp
  member.cpp
  publisher.cpp
  reception.cpp
  ring.cpp
  slots.cpp
  subscriber.cpp)
