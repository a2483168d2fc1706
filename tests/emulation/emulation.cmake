# Adapts a cross build to running under QEMU. scripts/test-aarch64 has CMake include this file after
# project(), with CMAKE_FIND_ROOT_PATH as the folder of the arm64 libraries.
foreach(language C CXX)
  set(CMAKE_${language}_LINKER_LAUNCHER ${CMAKE_CURRENT_LIST_DIR}/link ${CMAKE_FIND_ROOT_PATH})
endforeach()
include_directories(SYSTEM ${CMAKE_FIND_ROOT_PATH}/usr/include/aarch64-linux-gnu)
add_link_options(LINKER:-rpath-link,${CMAKE_FIND_ROOT_PATH}/lib/aarch64-linux-gnu)

function(cuvis_cuda_adapt_to_emulator)
  # The vector code is compiled as in a release. For the rest, optimizing costs more than it saves.
  cuvis_cuda_optimize_sources(cuvis_cuda_objects -O3
    src/convert/cpu/cpu_kernel.cpp src/io/raw/gather.cpp src/memory/transfer/streaming_copy.cpp)

  # QEMU 7 keeps a record for each reserved page, so the simulated driver's reservation would cost
  # each process over a second. Neither QEMU nor the program maps anything near this address.
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/tests/simulated_driver/address_space.cpp
    DIRECTORY ${PROJECT_SOURCE_DIR}/tests/simulated_driver
    APPEND PROPERTY COMPILE_DEFINITIONS SIMULATED_CUDA_UNUSED_ADDRESS=0x200000000000)

  target_sources(cuvis-cuda PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/spawn.c)
  target_link_options(cuvis-cuda PRIVATE LINKER:--wrap=posix_spawn)
endfunction()
cmake_language(DEFER CALL cuvis_cuda_adapt_to_emulator)
