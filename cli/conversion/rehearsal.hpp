#pragma once

#include <string>

#include "cube/description.hpp"
#include "cuvis_cuda/convert.hpp"

// The program loads only parts of files, and some only later. To learn beforehand what the library
// makes of a whole file's header, it has the library convert one pixel that carries that header.
namespace cli {

// A conversion of one pixel of a scene, on the host device.
class Rehearsal {
 public:
  // The options have no crop and no references: made-up pixels stand in for those.
  Rehearsal(const Description& scene, cuvis_cuda::ConversionOptions options, bool has_dark,
            bool has_white);

  Description result_for(const Description& scene) const;
  // Throws if `frame` would give the scene's converted values another meaning.
  void require_fits(const Description& scene, const Description& frame) const;

 private:
  cuvis_cuda::Conversion conversion_;
};

// Throws, and names both files, unless the library takes their wavelengths for the same.
void require_same_wavelengths(const std::string& path, const Description& image,
                              const std::string& model_path, const Description& model);

}  // namespace cli
