#include "api/handles.hpp"
#include "io/file_summary.hpp"

namespace cuvis_cuda::impl {
template <>
inline constexpr std::string_view kHandleKind<FileSummary> = "a described file";
}  // namespace cuvis_cuda::impl

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_file_describe(const CUVIS_CHAR* i_path, CUVIS_CUDA_FILE* o_pFile) {
  return guarded(__func__, [&] {
    auto& file = required(o_pFile, "o_pFile");
    file = handles().add(std::make_shared<FileSummary>(open_envi(non_null(i_path, "i_path"))));
  });
}

CUVIS_STATUS cuvis_cuda_file_get_description(CUVIS_CUDA_FILE i_file,
                                             cuvis_cuda_image_description_t* o_pDescription) {
  return guarded(__func__, [&] {
    write_sized(o_pDescription, "o_pDescription",
                handles().get<FileSummary>(i_file)->description().for_c());
  });
}

CUVIS_STATUS cuvis_cuda_file_get_info(CUVIS_CUDA_FILE i_file, cuvis_cuda_file_info_t* o_pInfo) {
  return guarded(__func__, [&] {
    write_sized(o_pInfo, "o_pInfo", handles().get<FileSummary>(i_file)->info());
  });
}

CUVIS_STATUS cuvis_cuda_file_free(CUVIS_CUDA_FILE* i_file) {
  return guarded(__func__, [&] { handles().take<FileSummary>(required(i_file, "i_file")); });
}

CUVIS_STATUS cuvis_cuda_file_would_replace(const CUVIS_CHAR* i_savePath,
                                           const CUVIS_CHAR* i_cubePath, int* o_pReplaces) {
  return guarded(__func__, [&] {
    auto& replaces = required(o_pReplaces, "o_pReplaces");
    const char* save_path = non_null(i_savePath, "i_savePath");
    const EnviCube cube = open_envi_quietly(non_null(i_cubePath, "i_cubePath"));
    replaces = would_replace(save_path, cube) ? 1 : 0;
  });
}
