#include "ipc/image_sharing.hpp"

#include "image/image.hpp"
#include "ipc/description_wire.hpp"

namespace cuvis_cuda::impl {
namespace {

Payload payload_for(const ImageDescription* description, const Descriptor& descriptor) {
  if (description == nullptr) return {.descriptor = descriptor};
  const Geometry& geometry = description->geometry();
  const bool is_describable =
      geometry.layout == CUVIS_CUDA_LAYOUT_BIP && is_vendor_format(geometry.format);
  return {.width = static_cast<uint32_t>(geometry.width),
          .height = static_cast<uint32_t>(geometry.height),
          .channels = static_cast<uint32_t>(geometry.bands),
          .format = is_describable ? static_cast<uint32_t>(geometry.format) : 0,
          .descriptor = descriptor};
}

// Reports any error as CUVIS_CUDA_ERROR_DAMAGED. The description came from another process, so a
// mismatch is corrupt input and not the caller's mistake.
template <class Make>
std::shared_ptr<Buffer> report_as_damaged(const char* what, Make make) {
  try {
    return make();
  } catch (const Error& error) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the {} is damaged: {}", what, error.what());
  }
}

std::shared_ptr<Buffer> image_of(Import import) {
  auto description = decode_description(import.description);
  return report_as_damaged("export",
                           [&] { return make_image(std::move(import.parts), description); });
}

std::shared_ptr<Buffer> image_from_vendor_sdk(const Payload& payload, Buffer::Parts memory) {
  return report_as_damaged("payload", [&] {
    const Geometry geometry{payload.width, payload.height, payload.channels,
                            static_cast<int32_t>(payload.format)};
    if (!is_vendor_format(geometry.format)) {
      fail(CUVIS_CUDA_ERROR_DAMAGED, "its format cannot be {}", payload.format);
    }
    auto description =
        std::make_shared<ImageDescription>(geometry, std::vector<double>{}, Metadata{});
    memory.size = std::min(memory.size, geometry.bytes());
    return make_image(std::move(memory), std::move(description));
  });
}

}  // namespace

std::shared_ptr<Export> export_image(const std::shared_ptr<Buffer>& buffer, int backend) {
  return export_buffer(buffer, backend, encode(buffer->description()));
}

std::shared_ptr<Buffer> open_image(const Descriptor& descriptor,
                                   const cuvis_cuda_open_options_t& options) {
  return image_of(open_descriptor(descriptor, options));
}

Payload payload_of(const Export& exported) {
  return payload_for(exported.buffer->description(), exported.terms.descriptor);
}

Payload read_payload(std::string_view bytes) {
  if (bytes.size() != sizeof(Payload)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the payload holds {} bytes, and a whole one holds {}",
         grouped(bytes.size()), sizeof(Payload));
  }
  const auto payload = read_as<Payload>(bytes.data());
  if (payload.magic != Payload{}.magic) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the payload does not begin with CVIP");
  }
  if (payload.version != Payload{}.version) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "the payload has version {}, and this library reads version {}", payload.version,
         Payload{}.version);
  }
  return payload;
}

std::shared_ptr<Buffer> image_of_payload(const Payload& payload, Import import) {
  if (import.from_vendor_sdk) return image_from_vendor_sdk(payload, std::move(import.parts));
  auto image = image_of(std::move(import));
  if (const Payload expected = payload_for(image->description(), payload.descriptor);
      bytes_of(expected) != bytes_of(payload)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the payload is damaged: its geometry is not its exporter's");
  }
  return image;
}

std::shared_ptr<Buffer> open_payload(std::string_view bytes,
                                     const cuvis_cuda_open_options_t& options) {
  const Payload payload = read_payload(bytes);
  return image_of_payload(payload, open_descriptor(payload.descriptor, options));
}

}  // namespace cuvis_cuda::impl
