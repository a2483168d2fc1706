# Most of a small file's compile time goes into the standard headers, which a folder then reads once.
option(CUVIS_CUDA_UNITY_BUILD "Compile each folder's sources as one unit" ON)

# Names in the unnamed namespaces of one folder must differ. A source with properties of its own,
# such as a definition, is compiled alone.
function(cuvis_cuda_compile_by_folder target)
  if(NOT CUVIS_CUDA_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
