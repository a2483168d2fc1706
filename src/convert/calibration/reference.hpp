#pragma once

#include "convert/plan.hpp"
#include "convert/source_file.hpp"

// One dark or white reference, on its way from the caller to the kernel.
namespace cuvis_cuda::impl {

// A reference as the caller gives it: an image, a file, or neither.
struct GivenReference {
  std::shared_ptr<Buffer> image;
  std::optional<SourceFile> file;
  bool is_of_lines = false;  // a window of a line channel, which is never applied pixel by pixel

  explicit operator bool() const { return image || file; }
  const ImageDescription* description() const {
    return file ? file->description.get() : image->description();
  }
};

// Reads a reference's lines as numbers on the host. The reference has as many lines as the scene,
// or one that stands for all, or is absent and so 0 everywhere.
class ReferenceLines {
 public:
  ReferenceLines(GivenReference reference, std::string name, std::optional<double> no_data)
      : reference_(std::move(reference)), name_(std::move(name)), no_data_(no_data) {}
  explicit ReferenceLines(const PreparedReference& prepared)
      : ReferenceLines({prepared.image}, prepared.name, prepared.no_data) {}

  bool is_given() const { return static_cast<bool>(reference_); }
  const std::string& name() const { return name_; }
  uint64_t height() const { return is_given() ? reference_.description()->geometry().height : 1; }

  // Returns some lines' values in BIP order, with NaN for no-data. A reference of one line returns
  // that line once, and an absent reference returns a single 0.
  std::vector<double> values_in(uint64_t first, uint64_t count) const;

 private:
  GivenReference reference_;
  std::string name_;
  std::optional<double> no_data_;
};

// Turns a GivenReference into a PreparedReference: checks it, averages its lines if needed, and
// converts it to the target's crop, bands and layout. If none is given, it changes nothing.
class ReferenceBuilder {
 public:
  // Checks the shape, and fills in all of `prepared` but the image.
  ReferenceBuilder(GivenReference given, std::string_view role, const Geometry& scene,
                   bool always_averages, PreparedReference& prepared);

  // Averages the lines if needed, and repeats a single spectrum across the width. Afterwards the
  // reference has the scene's width, and the scene's height or one line.
  void average_and_broadcast(Device& device, const ProgressCallback& progress);
  // The whole reference, once it has been averaged.
  ReferenceLines lines() const { return {given_, prepared_.name, prepared_.no_data}; }
  // Converts the selected part to the target's geometry on the device, as `prepared.image`. The
  // references are most of a calibration's memory traffic, so float32 becomes uint16 where that is
  // exact.
  void lay_out(Device& device, Selection selection, Geometry target,
               const ProgressCallback& progress) const;

 private:
  const Geometry& geometry() const { return given_.description()->geometry(); }
  std::vector<double> mean_line(const ProgressCallback& progress) const;

  GivenReference given_;
  Geometry scene_;
  PreparedReference& prepared_;
  bool is_averaged_ = false;
  bool fits_uint16_ = false;
};

}  // namespace cuvis_cuda::impl
