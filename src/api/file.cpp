#include "api/file_options.hpp"
#include "api/handles.hpp"
#include "convert/conversion.hpp"
#include "io/convert_file.hpp"
#include "io/file_summary.hpp"
#include "io/save.hpp"

using namespace cuvis_cuda::impl;

namespace {

cuvis_cuda_load_options_t read_window_options(const cuvis_cuda_load_options_t* given) {
  const auto options = read_options(given);
  if (options.axes != nullptr)
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the axes are given when the file is opened, not for a window");
  return options;
}

}  // namespace

CUVIS_STATUS cuvis_cuda_file_open(const CUVIS_CHAR* i_path, const CUVIS_CHAR* i_axes,
                                  CUVIS_CUDA_FILE* o_pFile) {
  return guarded(__func__, [&] {
    auto& handle = required(o_pFile, "o_pFile");
    auto file = std::make_unique<OpenFile>(non_null(i_path, "i_path"), axes_if_given(i_axes));
    const StoredCube& cube = file->reader()->cube();
    handle = handles().add(std::make_shared<FileSummary>(cube, std::move(file)));
  });
}

CUVIS_STATUS cuvis_cuda_file_read(CUVIS_CUDA_FILE i_file, int i_device,
                                  const cuvis_cuda_load_options_t* i_pOptions,
                                  CUVIS_CUDA_MEM* o_pImage) {
  return guarded(__func__, [&] {
    auto& image = required(o_pImage, "o_pImage");
    const auto options = read_window_options(i_pOptions);
    const auto summary = handles().get<FileSummary>(i_file);
    const OpenFile& file = summary->open_file();
    image = handles().add(file.read(window_of(options), device_at(i_device), options.backend,
                                    progress_of(options, file.path())));
  });
}

CUVIS_STATUS cuvis_cuda_file_read_into(CUVIS_CUDA_FILE i_file,
                                       const cuvis_cuda_load_options_t* i_pOptions,
                                       CUVIS_CUDA_MEM i_target) {
  return guarded(__func__, [&] {
    const auto options = read_window_options(i_pOptions);
    const auto summary = handles().get<FileSummary>(i_file);
    const OpenFile& file = summary->open_file();
    file.read_into(window_of(options), *handles().get<Buffer>(i_target),
                   progress_of(options, file.path()));
  });
}

CUVIS_STATUS cuvis_cuda_file_describe(const CUVIS_CHAR* i_path, CUVIS_CUDA_FILE* o_pFile) {
  return guarded(__func__, [&] {
    auto& file = required(o_pFile, "o_pFile");
    file =
        handles().add(std::make_shared<FileSummary>(open_cube(non_null(i_path, "i_path"))->cube()));
  });
}

CUVIS_STATUS cuvis_cuda_conversion_describe_file(CUVIS_CUDA_CONVERSION i_conversion,
                                                 const CUVIS_CHAR* i_path,
                                                 const cuvis_cuda_image_description_t* i_pTarget,
                                                 CUVIS_CUDA_FILE* o_pFile) {
  return guarded(__func__, [&] {
    auto& file = required(o_pFile, "o_pFile");
    const auto conversion = handles().get<Conversion>(i_conversion);
    StoredCube cube = open_cube(non_null(i_path, "i_path"))->cube();
    const auto target =
        i_pTarget == nullptr
            ? nullptr
            : std::make_shared<ImageDescription>(read_sized(i_pTarget, "i_pTarget"));
    cube.description = conversion->outcome_for({i_path, cube.description}, target).result;
    file = handles().add(std::make_shared<FileSummary>(std::move(cube)));
  });
}

CUVIS_STATUS cuvis_cuda_conversion_convert_file(CUVIS_CUDA_CONVERSION i_conversion,
                                                CUVIS_CUDA_FILE i_source, const CUVIS_CHAR* i_path,
                                                int i_withFlags,
                                                const cuvis_cuda_save_options_t* i_pOptions) {
  return guarded(__func__, [&] {
    const auto options = read_options(i_pOptions);
    const char* path = non_null(i_path, "i_path");
    if (options.key != nullptr) fail(CUVIS_CUDA_ERROR_ARGUMENT, "a conversion's result has no key");
    const auto conversion = handles().get<Conversion>(i_conversion);
    const auto source = handles().get<FileSummary>(i_source);
    SaveSettings settings = settings_of(options);
    settings.stale = StaleCompanions::kRemove;
    convert_file(*conversion, source->open_file(), path, settings, i_withFlags != 0,
                 progress_of(options, path));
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
    replaces =
        would_replace(save_path, *open_cube_quietly(non_null(i_cubePath, "i_cubePath"))) ? 1 : 0;
  });
}
