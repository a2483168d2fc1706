add_library(cuvis_cuda_objects OBJECT
  api/boundary.cpp
  api/channel.cpp
  api/convert.cpp
  api/device.cpp
  api/embed.cpp
  api/handles.cpp
  api/image.cpp
  api/ipc.cpp
  api/library.cpp
  api/measurement.cpp
  api/memory.cpp
  api/mirrored.cpp
  api/module.cpp
  api/peer.cpp
  api/resolver.cpp
  api/stream.cpp
  api/transfer.cpp
  base/log.cpp
  base/text.cpp
  channel/attachment.cpp
  channel/board.cpp
  channel/directory.cpp
  channel/inbox.cpp
  channel/joining.cpp
  channel/member.cpp
  channel/publisher.cpp
  channel/reception.cpp
  channel/ring.cpp
  channel/slots.cpp
  channel/subscriber.cpp
  cuda/code.cpp
  cuda/driver.cpp
  cuda/fences.cpp
  cuda/function.cpp
  cuda/gpu.cpp
  cuda/jit.cpp
  cuda/module.cpp
  cuda/peer.cpp
  cuda/pointer.cpp
  cuda/stream.cpp
  image/cube_file.cpp
  image/description.cpp
  image/image.cpp
  image/measurement.cpp
  image/mirror.cpp
  image/sharing.cpp
  image/slabs.cpp
  image/texture.cpp
  image/wire.cpp
  ipc/client.cpp
  ipc/connection.cpp
  ipc/descriptor.cpp
  ipc/exporter.cpp
  ipc/greeting.cpp
  ipc/importer.cpp
  ipc/rendezvous.cpp
  ipc/server.cpp
  memory/backend.cpp
  memory/backend_choice.cpp
  memory/buffer.cpp
  memory/deferred.cpp
  memory/device.cpp
  memory/host_backend.cpp
  memory/legacy_backend.cpp
  memory/pipeline.cpp
  memory/pool.cpp
  memory/pool_backend.cpp
  memory/recycler.cpp
  memory/staging.cpp
  memory/storage.cpp
  memory/streaming_copy.cpp
  memory/transfer.cpp
  memory/vmm_backend.cpp
  memory/workers.cpp
  memory/wrap.cpp
  os/event_flag.cpp
  os/file_descriptor.cpp
  os/folder.cpp
  os/futex.cpp
  os/input_file.cpp
  os/kernel_table.cpp
  os/listener.cpp
  os/output_file.cpp
  os/process.cpp
  os/shared_library.cpp
  os/shared_memory.cpp
  os/small_objects.cpp
  os/socket.cpp
  os/system_error.cpp
  os/thread.cpp)

set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
cuvis_cuda_compile_kernels(image/convert/kernels.cu ${kernels} -fatbin -arch=${CUVIS_CUDA_ARCHITECTURE})
target_sources(cuvis_cuda_objects PRIVATE ${kernels})
set_source_files_properties(image/convert/embedded_kernels.cpp PROPERTIES
  OBJECT_DEPENDS ${kernels}
  COMPILE_DEFINITIONS CUVIS_CUDA_KERNELS_FILE="${kernels}")

add_subdirectory(image/convert)
add_subdirectory(image/envi)
cuvis_cuda_compile_by_folder(cuvis_cuda_objects)
set_target_properties(cuvis_cuda_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(cuvis_cuda_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cuvis_cuda_objects PRIVATE fmt::fmt-header-only cuvis_cuda_toolkit_headers)

add_library(cuvis_cuda SHARED $<TARGET_OBJECTS:cuvis_cuda_objects>)
add_library(cuvis_cuda_static STATIC $<TARGET_OBJECTS:cuvis_cuda_objects>)
foreach(library cuvis_cuda cuvis_cuda_static)
  add_library(cuvis_cuda::${library} ALIAS ${library})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME cuvis_cuda)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# The library's threads outlive dlclose, so whatever holds its code must stay loaded.
target_link_options(cuvis_cuda PRIVATE LINKER:-z,nodelete)
target_link_options(cuvis_cuda_static INTERFACE LINKER:-z,nodelete)
target_link_libraries(cuvis_cuda_static INTERFACE $<$<LINK_LANGUAGE:C>:stdc++$<SEMICOLON>m>)

set(exports ${PROJECT_SOURCE_DIR}/abi/exports.map)
target_link_options(cuvis_cuda PRIVATE LINKER:--version-script=${exports})
set_target_properties(cuvis_cuda PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${exports})
