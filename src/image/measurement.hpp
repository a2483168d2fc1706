#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

constexpr const char* kCubeKey = "cube";

// An image and its key in a measurement.
struct KeyedImage {
  std::string key;
  std::shared_ptr<Buffer> image;
};

// What a CUVIS_MESU handle of this library refers to: a thread-safe map from keys to images.
class Measurement : Immovable {
 public:
  void put(std::string_view key, std::shared_ptr<Buffer> image);
  std::shared_ptr<Buffer> get(std::string_view key) const;
  // The cube, and then the others in their order. Throws if there is no cube.
  std::vector<KeyedImage> cube_and_others() const;
  uint64_t count() const;
  // The returned string lives as long as the measurement.
  const char* key_at(uint64_t index) const;

  // Keeps the images' memory from being reused until the GPU work enqueued so far has finished.
  void fence_contexts() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Buffer>, std::less<>> images_;
  std::vector<const char*> keys_;  // in the order of their first put
};

}  // namespace cuvis_cuda::impl
