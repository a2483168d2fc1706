/**
 * @file
 * Measurements, which hold images by key, and files: ENVI, TIFF and `.npy`.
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
  uint64_t first_column = 0;         ///< The first pixel of each line that is read.
  uint64_t columns = 0;              ///< 0 means up to the last.
  Layout layout = Layout::kBip;      ///< The cube's once loaded.
  std::string axes = {};             ///< An array's order in `.npy` or TIFF, such as `"chw"`.
};

/** How a saved TIFF file is compressed. */
enum class Compression : int32_t {
  kNone = CUVIS_CUDA_COMPRESSION_NONE,       ///< Not at all.
  kDeflate = CUVIS_CUDA_COMPRESSION_DEFLATE  ///< With Deflate, which loses nothing.
};

/** How to save a file. */
struct SaveOptions {
  std::string key = {};                          ///< The one image to save; by default all.
  ProgressCallback progress = {};                ///< Optional.
  Compression compression = Compression::kNone;  ///< For TIFF only.
  std::string axes = {};  ///< For `.npy` only: `"hwc"`, the default, `"hcw"` or `"chw"`.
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
  std::string format_name = {};              ///< "ENVI", "TIFF" or "NPY".
};

/// @cond
namespace detail {

inline FileInfo info_of_file(CUVIS_CUDA_FILE file) {
  const auto description = output_of<cuvis_cuda_file_get_description>(file);
  const auto info = output_of<cuvis_cuda_file_get_info>(file);
  return {from_c(description),
          info.header_path,
          info.data_path,
          static_cast<Layout>(info.interleave),
          info.big_endian != 0,
          std::vector<std::string>(info.companions, info.companions + info.companion_count),
          info.format_name};
}

// Copies a described file's contents, and frees its handle.
inline FileInfo take_file_info(CUVIS_CUDA_FILE handle) {
  struct Described : Owner<Described, cuvis_cuda_file_free> {};
  return info_of_file(Described::adopt(handle).get());
}

}  // namespace detail
/// @endcond

/** Describes a file from its header alone. It warns and fails as a load would. */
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

inline const char* text_or_null(const char* operation, const std::string& text) {
  return text.empty() ? nullptr : c_text(operation, text);
}

// Calls `work` with the C form of the options, and returns the owner of the handle that it gives.
template <class Result, class Work>
Result with_load_options(const char* operation, const LoadOptions& options, Work work) {
  auto given = sized<cuvis_cuda_load_options_t>();
  given.backend = static_cast<int32_t>(options.backend);
  const auto bands = for_c(operation, options.bands);
  given.bands = &bands;
  given.first_line = options.first_line;
  given.lines = options.lines;
  given.cube_only = options.cube_only ? 1 : 0;
  given.first_column = options.first_column;
  given.columns = options.columns;
  given.layout = static_cast<uint64_t>(options.layout);
  given.axes = text_or_null(operation, options.axes);
  Result result;
  with_progress(given, options.progress, [&](const auto& reporting) {
    CUVIS_HANDLE handle = 0;
    const CUVIS_STATUS status = work(&reporting, &handle);
    if (status == status_ok) result = Result::adopt(handle);
    return status;
  });
  return result;
}

// Calls `work` with the C form of the options.
template <class Work>
void with_save_options(const char* operation, const SaveOptions& options, Work work) {
  auto given = sized<cuvis_cuda_save_options_t>();
  given.key = text_or_null(operation, options.key);
  given.compression = static_cast<uint64_t>(options.compression);
  given.axes = text_or_null(operation, options.axes);
  with_progress(given, options.progress, work);
}

}  // namespace detail
/// @endcond

/** A file that is parsed once, and of which many threads may read windows. */
class File : public Owner<File, cuvis_cuda_file_free> {
 public:
  /** Opens ENVI, TIFF or `.npy`, as cuvis_cuda_file_open() does. */
  static File open(const std::string& path, const std::string& axes = {}) {
    return adopt(detail::output_of<cuvis_cuda_file_open>(detail::c_text("File::open", path),
                                                         detail::text_or_null("File::open", axes)));
  }

  /** Describes the whole cube. */
  FileInfo info() const { return detail::info_of_file(get()); }

  /** Reads the window that the options choose into a new image. */
  Buffer read(int device, const LoadOptions& options = {}) const {
    return detail::with_load_options<Buffer>("File::read", options, [&](auto* given, auto* image) {
      return cuvis_cuda_file_read(get(), device, given, image);
    });
  }

  /** Reads it into a plain buffer of its size, or into an image in that image's layout. */
  void read_into(const Buffer& target, const LoadOptions& options = {}) const {
    detail::with_load_options<Buffer>("File::read_into", options, [&](auto* given, auto*) {
      return cuvis_cuda_file_read_into(get(), given, target.get());
    });
  }
};

/** Images by key. Those taken from it outlive it. */
class Measurement : public Owner<Measurement, cuvis_cuda_measurement_free> {
 public:
  /** A measurement with no images. */
  static Measurement create() { return adopt(detail::output_of<cuvis_cuda_measurement_create>()); }

  /**
   * Loads an ENVI, TIFF or `.npy` file onto a device. The cube is under "cube", and the
   * images that were saved with it are under their keys.
   */
  static Measurement load(const std::string& path, int device, const LoadOptions& options = {}) {
    const char* name = detail::c_text("Measurement::load", path);
    return detail::with_load_options<Measurement>(
        "Measurement::load", options, [&](auto* given, auto* mesu) {
          return cuvis_cuda_measurement_load(name, device, given, mesu);
        });
  }

  /**
   * Saves the cube as TIFF or `.npy` if the path ends so. Otherwise it writes an ENVI header and
   * data file, and each other image beside it as `NAME.KEY.hdr`. A failure leaves the folder as it
   * was.
   */
  void save(const std::string& path, const SaveOptions& options = {}) const {
    const char* name = detail::c_text("Measurement::save", path);
    detail::with_save_options("Measurement::save", options, [&](const auto& reporting) {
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
