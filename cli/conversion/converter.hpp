#pragma once

#include <optional>
#include <string>

#include "common/progress.hpp"
#include "conversion/arguments.hpp"
#include "cube/contents.hpp"
#include "cube/description.hpp"

namespace cli {

// The conversion that the command line asks for, planned for files that are like one scene.
class Converter : cuvis_cuda::impl::Immovable {
 public:
  // Checks the arguments against the scene's header, and loads the references.
  Converter(const ConversionArguments& arguments, const std::string& path, const Description& scene,
            int device);

  Description result() const { return conversion_.description(); }
  const cuvis_cuda::Conversion& plan() const { return conversion_; }
  // Throws if the user interrupts it.
  void convert_file(const cuvis_cuda::File& source, const std::string& path,
                    cuvis_cuda::SaveOptions options, bool with_flags) const;

 private:
  std::optional<ProgressBar> bar_;
  cuvis_cuda::Conversion conversion_;
};

}  // namespace cli
