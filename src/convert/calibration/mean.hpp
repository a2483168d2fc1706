#pragma once

#include <memory>
#include <vector>

#include "geometry/description.hpp"
#include "memory/buffer.hpp"
#include "os/thread_pool.hpp"

namespace cuvis_cuda::impl {

// The running mean of images, element by element, without their no-data and NaN. The sums are
// doubles on the host, so any number of frames adds up without loss.
class RunningMean {
 public:
  // The mean has the width and bands of `like`. With `averages_lines` it has one line, and images
  // of any height can be added.
  RunningMean(const Geometry& like, bool averages_lines);

  // Reads the image, which may be on any device, after the work on the default stream. The
  // progress counts its bytes.
  void add(const Buffer& image, double no_data, const Progress& progress = {});
  // Returns the mean in BIP order. It is NaN where no image had a valid value.
  std::vector<double> values() const;
  // Returns the mean as a float image on the device, with the layout, wavelengths and keys of
  // `like`.
  std::shared_ptr<Buffer> image(Device& device, const ImageDescription& like) const;

 private:
  template <class Element>
  void add_pixel(Address start, uint64_t band_stride, double no_data, uint64_t pixel);

  Geometry geometry_;  // of the sums
  bool averages_lines_;
  std::vector<double> sums_;
  std::vector<uint64_t> counts_;
};

}  // namespace cuvis_cuda::impl
