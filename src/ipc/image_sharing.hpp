#pragma once

#include <string_view>

#include "ipc/exporter.hpp"
#include "ipc/importer.hpp"

// Exports and imports that carry their image descriptions.
namespace cuvis_cuda::impl {

std::shared_ptr<Export> export_image(const std::shared_ptr<Buffer>& buffer, int backend);
std::shared_ptr<Buffer> open_image(const Descriptor& descriptor,
                                   const cuvis_cuda_open_options_t& options);

// The vendor's wire format for sharing an image: its geometry and a descriptor.
struct Payload {
  std::array<char, 4> magic{'C', 'V', 'I', 'P'};
  uint32_t version = 1;
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t channels = 0;
  uint32_t format = 0;
  Descriptor descriptor{};
};
static_assert(sizeof(Payload) == CUVIS_CUDA_IPC_PAYLOAD_SIZE);

Payload payload_of(const Export& exported);
std::shared_ptr<Buffer> open_payload(std::string_view bytes,
                                     const cuvis_cuda_open_options_t& options);

// The steps of open_payload() before and after the descriptor is opened.
Payload read_payload(std::string_view bytes);
std::shared_ptr<Buffer> image_of_payload(const Payload& payload, Import import);

}  // namespace cuvis_cuda::impl
