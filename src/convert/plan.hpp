#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "convert/dispatch.hpp"
#include "image/selection.hpp"

namespace cuvis_cuda::impl {

// A dark or white reference, laid out for the kernel.
struct ReferenceTerm {
  std::string name;  // for messages: "the white reference white.hdr"
  // With the target's layout, width and bands, and its lines or one. Null if none was given.
  std::shared_ptr<Buffer> image;
  std::optional<double> no_data;
  // Of all its bands, to compare with a source's.
  std::vector<double> wavelengths;
};

// What is done to a selection's values. Each list is empty, or has one number or one for each band.
struct Arithmetic {
  std::vector<double> scale;
  std::vector<double> offset;
  double minimum = -std::numeric_limits<double>::infinity();
  double maximum = std::numeric_limits<double>::infinity();
  // Both images have one format.
  ReferenceTerm dark;
  ReferenceTerm white;

  bool changes_values() const;
};

// How one run treats no-data. If it is on, no-data becomes no_data_marker(), and valid values are
// kept off that marker.
struct Marking {
  bool is_on = false;
  double source_no_data = std::numeric_limits<double>::quiet_NaN();
};

// A kernel's parameters with their tables on a device. It is made once, and runs between any two
// buffers of the planned sizes.
class ConversionPlan : Immovable {
 public:
  ConversionPlan(Device& device, const Geometry& source, const Selection& selection,
                 const Geometry& target, const Arithmetic& arithmetic);

  void run(Address source, Address target, CUstream stream, bool swaps_bytes = false) const;
  void run(Address source, Address target, CUstream stream, const Marking& marking,
           const HostProgress& progress) const;
  // Runs after the work on the default stream, and has finished on return.
  void run_now(const Buffer& source, const Buffer& target, const Marking& marking,
               const HostProgress& progress) const;
  // The tables stay until the work that is now on any stream has ended.
  void fence_contexts() const;

 private:
  template <class Element>
  Address keep(const std::vector<Element>& table);
  void pick(const std::vector<uint32_t>& bands);
  void compute(const Arithmetic& arithmetic);
  KernelParams params_between(Address source, Address target) const;

  Device& device_;
  KernelParams params_;  // as if the source and the target began at address 0
  Limits<double> limits_beside_marker_{};
  std::vector<std::shared_ptr<Buffer>> tables_;
};

// Copies a selection of an image into another on its device, in that one's format and layout. It
// runs after the work on the default stream, and has finished on return.
void convert_now(const Buffer& source, const Selection& selection, const Buffer& target,
                 const HostProgress& progress = {});

// The image with its values as float32, made as convert_now() does.
std::shared_ptr<Buffer> float32_copy_of(const Buffer& image, int backend);

}  // namespace cuvis_cuda::impl
