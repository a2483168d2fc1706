find_package(CLI11 2.1 REQUIRED)
find_package(PNG 1.6 REQUIRED)

add_executable(cuvis-cuda
  arguments.cpp
  base/child.cpp
  base/console.cpp
  base/failure.cpp
  base/files.cpp
  base/interrupt.cpp
  base/progress.cpp
  base/sha256.cpp
  base/text.cpp
  command_line.cpp
  commands/convert.cpp
  commands/demo.cpp
  commands/doctor.cpp
  commands/info.cpp
  commands/list.cpp
  commands/open.cpp
  commands/publish.cpp
  commands/record.cpp
  commands/share.cpp
  commands/trial.cpp
  commands/watch.cpp
  conversion/converter.cpp
  conversion/rehearsal.cpp
  conversion/request.cpp
  cube/contents.cpp
  cube/description.cpp
  cube/library.cpp
  cube/placement.cpp
  cube/token.cpp
  demo/landscape.cpp
  demo/materials.cpp
  demo/scene.cpp
  demo/stream.cpp
  live/feed.cpp
  live/frame_notes.cpp
  live/meter.cpp
  live/painter.cpp
  live/playlist.cpp
  live/recording.cpp
  live/waiting.cpp
  main.cpp
  picture/bands.cpp
  picture/picture.cpp)
cuvis_cuda_compile_by_folder(cuvis-cuda)
target_include_directories(cuvis-cuda PRIVATE .)
target_link_libraries(cuvis-cuda PRIVATE
  cuvis_cuda::cuvis_cuda cuvis_cuda::cpp CLI11::CLI11 PNG::PNG fmt::fmt-header-only)

file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(cuvis-cuda PROPERTIES INSTALL_RPATH "$ORIGIN/${library_folder}")
