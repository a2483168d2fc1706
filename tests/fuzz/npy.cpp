// A .npy file is opened and loaded.
#include "fuzz/targets.hpp"
#include "image/image.hpp"
#include "io/npy/header.hpp"
#include "io/npy/reader.hpp"
#include "io/slabs.hpp"
#include "os/proc_files.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl::fuzz {
namespace {

void load_npy(std::string_view input) {
  if (input.empty()) fail(CUVIS_CUDA_ERROR_DAMAGED, "shared memory cannot be empty");
  const FileDescriptor memory = create_shared_memory(input);
  const auto reader = npy::open_reader(path_in_proc(format_text("fd/{}", memory.get())), {});
  const Geometry& geometry = reader->cube().description->geometry();
  promise(geometry.bytes() <= 2 * input.size(), "the cube lies within the file");
  const auto image = allocate_image(device_at(CUVIS_CUDA_DEVICE_HOST), geometry);
  read_window(*reader, Selection(geometry), geometry.layout, *image, [](uint64_t) {});
}

Inputs npy_seeds() {
  const auto with_header = [](std::string_view text, size_t bytes) {
    return format_text("{}\2{}{}{}{}", npy::kSignature, '\0',
                       bytes_of(static_cast<uint32_t>(text.size())), text,
                       std::string(bytes, '\0'));
  };
  return {npy::format_header('u', 2, {2, 3, 2}) + std::string(24, '\7'),
          with_header(R"({"shape": (2L, 3L), "fortran_order": True, "descr": ">i8"})", 48),
          with_header("{'descr': '|i1', 'fortran_order': True, 'shape': (3, 2, 4), }\n", 24)};
}

}  // namespace

const Target kNpy{"npy", load_npy, npy_seeds};

}  // namespace cuvis_cuda::impl::fuzz
