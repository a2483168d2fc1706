#pragma once

#include <functional>
#include <memory>
#include <string>

#include "convert/cpu/cpu_kernel.hpp"
#include "image/selection.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// An image that holds at least a wanted part of a cube, and the selection of that part within it.
struct LoadedPart {
  std::shared_ptr<Buffer> image;
  Selection selection;
};

// A cube in a file, as a conversion sees it: a description, and a way to load only what it needs.
struct SourceFile {
  std::string path;
  std::shared_ptr<const ImageDescription> description;
  // Loads whole lines of some bands as BIP, and waits until they have arrived in the target.
  std::function<void(const Selection& lines, const Buffer& target,
                     const ProgressCallback& progress)>
      read;

  // Loads the lines and bands of a selection. The progress counts the bytes that are loaded.
  LoadedPart load(Selection wanted, Device& device, const ProgressCallback& progress) const;
};

}  // namespace cuvis_cuda::impl
