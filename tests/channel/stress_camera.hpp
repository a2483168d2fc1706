#pragma once

#include <array>
#include <functional>
#include <vector>

#include "channel/channels.hpp"
#include "channel/stress.hpp"

namespace stress {

// One round's publisher. It sends frames or lines that hold their numbers, in each way there is.
class Camera {
 public:
  // Makes a call of the publisher with some timeout, as often as it takes.
  using Persist = std::function<void(const std::function<CUVIS_STATUS(int timeout_ms)>&)>;

  // The description is of uint16.
  Camera(const cuvis_cuda_image_description_t& description, uint32_t slots, int backend,
         uint64_t round, Persist persist);
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;
  ~Camera();

  CUVIS_CUDA_PUBLISHER publisher() const { return publisher_; }
  // Publishes the first frame after `last` that is not lost, or a block of lines from there up to
  // `end` at most. Returns the last number that it has published.
  uint64_t publish_after(uint64_t last, uint64_t end);

 private:
  using Options = cuvis_cuda_publish_options_t;

  void publish_lines(uint64_t first, uint64_t count, Options options);
  void publish_frame(uint64_t number, Options options);
  void publish_from_host(uint64_t first, uint64_t count, const Options& options);
  void fill(CUVIS_CUDA_MEM image, uint64_t offset, uint64_t bytes, uint64_t number, void* stream);
  void fill_measurement(CUVIS_MESU measurement, uint64_t number, void* stream);

  cuvis_cuda_image_description_t description_;
  uint64_t bytes_;  // of a frame or line
  uint64_t round_;
  Persist persist_;
  Dice dice_;
  std::array<void*, 2> streams_{};
  std::vector<uint32_t> words_;
  test::Mesu measurement_;  // if frames are measurements
  test::Pub publisher_;
};

}  // namespace stress
