#include "image/measurement.hpp"

#include "api/file_options.hpp"
#include "api/handles.hpp"
#include "api/vendor/resolver.hpp"
#include "io/load.hpp"
#include "io/save.hpp"

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_measurement_create(CUVIS_MESU* o_pMesu) {
  return guarded(__func__, [&] {
    auto& mesu = required(o_pMesu, "o_pMesu");
    mesu = handles().add(std::make_shared<Measurement>());
  });
}

CUVIS_STATUS cuvis_cuda_measurement_load(const CUVIS_CHAR* i_path, int i_device,
                                         const cuvis_cuda_load_options_t* i_pOptions,
                                         CUVIS_MESU* o_pMesu) {
  return guarded(__func__, [&] {
    auto& mesu = required(o_pMesu, "o_pMesu");
    const auto options = read_options(i_pOptions);
    const char* path = non_null(i_path, "i_path");
    const LoadRequest request{.window = window_of(options),
                              .axes = axes_if_given(options.axes),
                              .backend = options.backend,
                              .cube_only = options.cube_only != 0};
    const auto progress = progress_of(options, path);
    auto measurement = std::make_shared<Measurement>();
    for (auto& [key, image] : load_images(path, device_at(i_device), request, progress)) {
      measurement->put(key, std::move(image));
    }
    mesu = handles().add(std::move(measurement));
  });
}

CUVIS_STATUS cuvis_cuda_measurement_save(CUVIS_MESU i_mesu, const CUVIS_CHAR* i_path,
                                         const cuvis_cuda_save_options_t* i_pOptions) {
  return guarded(__func__, [&] {
    const auto options = read_options(i_pOptions);
    const char* path = non_null(i_path, "i_path");
    const auto progress = progress_of(options, path);
    SaveSettings settings = settings_of(options);
    // A measurement that belongs to an embedding SDK cannot list its images, so only its cube is
    // saved.
    if (options.key == nullptr && i_mesu >= CUVIS_CUDA_FIRST_HANDLE) {
      settings.stale = StaleCompanions::kRemove;
      save_images(path, handles().get<Measurement>(i_mesu)->cube_and_others(), settings, progress);
    } else {
      const FoundImage found(i_mesu, options.key == nullptr ? kCubeKey : options.key);
      // The replaced cube's companion files are kept: the caller may never have loaded them, so
      // they may be the only copies.
      save_images(path, {{kCubeKey, found.get()}}, settings, progress);
    }
  });
}

CUVIS_STATUS cuvis_cuda_measurement_free(CUVIS_MESU* i_mesu) {
  return guarded(__func__, [&] { free_fenced<Measurement>(required(i_mesu, "i_mesu")); });
}

CUVIS_STATUS cuvis_cuda_measurement_put_image(CUVIS_MESU i_mesu, const CUVIS_CHAR* i_key,
                                              CUVIS_CUDA_MEM i_image) {
  return guarded(__func__, [&] {
    handles().get<Measurement>(i_mesu)->put(non_null(i_key, "i_key"),
                                            handles().get<Buffer>(i_image));
  });
}

CUVIS_STATUS cuvis_cuda_measurement_get_image(CUVIS_MESU i_mesu, const CUVIS_CHAR* i_key,
                                              CUVIS_CUDA_MEM* o_pImage) {
  return guarded(__func__, [&] {
    auto& image = required(o_pImage, "o_pImage");
    FoundImage found(i_mesu, non_null(i_key, "i_key"));
    image = found.hand_out(found.get());
  });
}

CUVIS_STATUS cuvis_cuda_measurement_get_key_count(CUVIS_MESU i_mesu, uint64_t* o_pCount) {
  return guarded(__func__, [&] {
    auto& count = required(o_pCount, "o_pCount");
    count = handles().get<Measurement>(i_mesu)->count();
  });
}

CUVIS_STATUS cuvis_cuda_measurement_get_key(CUVIS_MESU i_mesu, uint64_t i_index,
                                            const CUVIS_CHAR** o_pKey) {
  return guarded(__func__, [&] {
    auto& key = required(o_pKey, "o_pKey");
    key = handles().get<Measurement>(i_mesu)->key_at(i_index);
  });
}
