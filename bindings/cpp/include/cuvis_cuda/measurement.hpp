/**
 * @file
 * Measurements, which hold images by key, and ENVI files.
 */
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "buffer.hpp"

namespace cuvis_cuda {

/**
 * Hears on the calling thread that `done` of `total` bytes have been moved, and returns whether to
 * go on. What it throws cancels the work too, and is thrown again to the caller.
 */
using ProgressCallback = std::function<bool(uint64_t done, uint64_t total)>;

/** How to load a file. */
struct LoadOptions {
  Backend backend = Backend::kAuto;  ///< The images' backend.
  ProgressCallback progress = {};    ///< Optional.
  Bands bands = {};                  ///< By default all.
  uint64_t first_line = 0;           ///< The lines before it are not read.
  uint64_t lines = 0;                ///< 0 means up to the last.
  bool cube_only = false;            ///< Whether to leave out the cube's companion images.
};

/** How to save a file. */
struct SaveOptions {
  std::string key = {};            ///< The one image to save; by default all.
  ProgressCallback progress = {};  ///< Optional.
};

/** An image in the cuvis SDK's form. */
struct Imbuffer {
  Buffer buffer;               ///< Owns `fields.handle`.
  CUVIS_CUDA_IMBUFFER fields;  ///< Valid while `buffer` lives.
};

/** A new reference to an image of any measurement, an embedding SDK's included, as it is. */
inline Buffer get_image(CUVIS_MESU measurement, const std::string& key = "cube") {
  return Buffer::adopt(detail::output_of<cuvis_cuda_measurement_get_image>(
      measurement, detail::c_text("get_image", key)));
}

/** The same with the conversions and limits of cuvis_measurement_get_data_image_cuda(). */
inline Imbuffer get_imbuffer(CUVIS_MESU measurement, const std::string& key = "cube") {
  const auto fields = detail::output_of<cuvis_measurement_get_data_image_cuda>(
      measurement, detail::c_text("get_imbuffer", key));
  return {Buffer::adopt(fields.handle), fields};
}

/** A cube on disk, as its header describes it. */
struct FileInfo {
  Description description = {};              ///< What a load of the whole cube would give.
  std::string header_path = {};              ///< The header.
  std::string data_path = {};                ///< The data file.
  Layout interleave = Layout::kBip;          ///< The order of the elements in the data file.
  bool big_endian = false;                   ///< The byte order of the data file.
  std::vector<std::string> companions = {};  ///< The keys of the images saved with the cube.
};

/// @cond
namespace detail {

// Copies a described file's contents, and frees its handle.
inline FileInfo take_file_info(CUVIS_CUDA_FILE handle) {
  struct File : Owner<File, cuvis_cuda_file_free> {};
  const File file = File::adopt(handle);
  const auto description = output_of<cuvis_cuda_file_get_description>(file.get());
  const auto info = output_of<cuvis_cuda_file_get_info>(file.get());
  return {from_c(description),
          info.header_path,
          info.data_path,
          static_cast<Layout>(info.interleave),
          info.big_endian != 0,
          std::vector<std::string>(info.companions, info.companions + info.companion_count)};
}

}  // namespace detail
/// @endcond

/** Describes an ENVI file from its header alone. It warns and fails as a load would. */
inline FileInfo file_info(const std::string& path) {
  return detail::take_file_info(
      detail::output_of<cuvis_cuda_file_describe>(detail::c_text("file_info", path)));
}

/** Whether a save to one path could replace or remove a file of the cube at another. */
inline bool would_replace(const std::string& save_path, const std::string& cube_path) {
  return detail::output_of<cuvis_cuda_file_would_replace>(
             detail::c_text("would_replace", save_path),
             detail::c_text("would_replace", cube_path)) != 0;
}

/// @cond
namespace detail {

// Calls `work` with C options that report to `progress`. An exception from `progress` must not pass
// through C, so it cancels the work and is rethrown afterwards.
template <class Options, class Work>
void with_progress(Options options, const ProgressCallback& progress, Work work) {
  struct Relay {
    const ProgressCallback* progress;
    std::exception_ptr thrown;
  } relay{&progress, nullptr};
  if (progress) {
    options.progress_user = &relay;
    options.progress = [](uint64_t done, uint64_t total, void* user) noexcept {
      auto& target = *static_cast<Relay*>(user);
      try {
        return (*target.progress)(done, total) ? 0 : 1;
      } catch (...) {
        target.thrown = std::current_exception();
        return 1;
      }
    };
  }
  const CUVIS_STATUS status = work(options);
  if (relay.thrown) std::rethrow_exception(relay.thrown);
  check(status);
}

}  // namespace detail
/// @endcond

/** Images by key. Those taken from it outlive it. */
class Measurement : public Owner<Measurement, cuvis_cuda_measurement_free> {
 public:
  /** A measurement with no images. */
  static Measurement create() { return adopt(detail::output_of<cuvis_cuda_measurement_create>()); }

  /**
   * Loads an ENVI file onto a device. The cube is under "cube", interleaved by pixel, and the
   * images that were saved with it are under their keys.
   */
  static Measurement load(const std::string& path, int device, const LoadOptions& options = {}) {
    const char* name = detail::c_text("Measurement::load", path);
    auto given = detail::sized<cuvis_cuda_load_options_t>();
    given.backend = static_cast<int32_t>(options.backend);
    const auto bands = detail::for_c("Measurement::load", options.bands);
    given.bands = &bands;
    given.first_line = options.first_line;
    given.lines = options.lines;
    given.cube_only = options.cube_only ? 1 : 0;
    Measurement loaded;
    detail::with_progress(given, options.progress, [&](const auto& reporting) {
      CUVIS_MESU mesu = 0;
      const CUVIS_STATUS status = cuvis_cuda_measurement_load(name, device, &reporting, &mesu);
      if (status == status_ok) loaded = adopt(mesu);
      return status;
    });
    return loaded;
  }

  /**
   * Saves the cube as an ENVI header and data file, and each other image beside it as
   * `NAME.KEY.hdr`. A failure leaves the folder as it was.
   */
  void save(const std::string& path, const SaveOptions& options = {}) const {
    const char* name = detail::c_text("Measurement::save", path);
    auto given = detail::sized<cuvis_cuda_save_options_t>();
    if (!options.key.empty()) given.key = detail::c_text("Measurement::save", options.key);
    detail::with_progress(given, options.progress, [&](const auto& reporting) {
      return cuvis_cuda_measurement_save(get(), name, &reporting);
    });
  }

  /** Stores a reference to an image, in place of any that was under the key. */
  void put(const std::string& key, const Buffer& image) const {
    check(cuvis_cuda_measurement_put_image(get(), detail::c_text("Measurement::put", key),
                                           image.get()));
  }

  /** A new reference to the image under a key. */
  Buffer image(const std::string& key = "cube") const { return get_image(get(), key); }

  /** The keys, in the order in which they were first put. */
  std::vector<std::string> keys() const {
    const auto count = detail::output_of<cuvis_cuda_measurement_get_key_count>(get());
    std::vector<std::string> found;
    found.reserve(count);
    for (uint64_t i = 0; i < count; ++i) {
      found.emplace_back(detail::output_of<cuvis_cuda_measurement_get_key>(get(), i));
    }
    return found;
  }
};

}  // namespace cuvis_cuda
