#pragma once

#include <string>

#include "conversion/arguments.hpp"
#include "conversion/rehearsal.hpp"
#include "cube/contents.hpp"
#include "cube/description.hpp"
#include "cuvis_cuda/measurement.hpp"

namespace cli {

// A request, planned for the files that are like one scene. The load picks the bands and lines, so
// that little else is read, and the library's conversion does the rest.
class Converter {
 public:
  // Checks the request against the scene's header, and loads the references.
  Converter(const ConversionArguments& request, const std::string& path, const Description& scene,
            int device);

  // What to load of a scene.
  const cuvis_cuda::LoadOptions& part() const { return part_; }
  // Describes what becomes of a part.
  const Description& result() const { return result_; }
  uint64_t result_size() const;
  // Describes one converted pixel of another file of the same shape. Throws if the file has other
  // wavelengths, or if result() would give its values another meaning.
  Description rehearse(const std::string& path, const Description& scene) const;
  // Throws if the user interrupts it.
  void run(const Buffer& part, const Buffer& target) const;

 private:
  std::string path_;
  Description scene_;
  cuvis_cuda::LoadOptions part_;
  Rehearsal rehearsal_;
  // Empty if nothing was asked for.
  cuvis_cuda::Conversion conversion_;
  Description result_;
};

}  // namespace cli
