find_package(CLI11 2.1 REQUIRED)
find_package(PNG 1.6 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(cuvis-cuda ${sources})
cuvis_cuda_compile_by_folder(cuvis-cuda)
target_include_directories(cuvis-cuda PRIVATE .)
target_link_libraries(cuvis-cuda PRIVATE
  cuvis_cuda::cuvis_cuda cuvis_cuda::cpp CLI11::CLI11 PNG::PNG fmt::fmt-header-only)

file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(cuvis-cuda PROPERTIES INSTALL_RPATH "$ORIGIN/${library_folder}")
