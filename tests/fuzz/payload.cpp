// A payload, followed by the description that its exporter would send. Memory of the fuzzer's own
// stands in for what the descriptor names.
#include <set>

#include "fuzz/samples.hpp"
#include "fuzz/targets.hpp"
#include "geometry/keys/names.hpp"
#include "io/envi/encoding.hpp"
#include "io/envi/header_writer.hpp"
#include "ipc/description_wire.hpp"
#include "ipc/image_sharing.hpp"

namespace cuvis_cuda::impl::fuzz {
namespace {

// What a recording does with a peer's description.
void save_as_header(const ImageDescription& sent) {
  if (sent.geometry().format == CUVIS_CUDA_FORMAT_FLOAT16) return;  // a save converts it first
  std::set<std::string> expected{"file type", "wavelength", "wavelength units"};
  for (const auto& entry : sent.metadata()) {
    expected.insert(canonical_key(envi::normal_key(envi::normal_text(entry.key))));
  }
  const std::string saved = envi::format_header(sent, {".raw"});
  const auto header = without_refusal([&] { return envi::parse_header(saved, "x.hdr"); });
  promise(
      without_refusal([&] { return envi::read_encoding(header); }).reads_like({sent.geometry()}),
      "a peer's text does not change how the data is read");
  for (const auto& entry : header.entries) {
    promise(envi::is_encoding_key(entry.key) || expected.contains(entry.key),
            "a peer's text adds no key");
  }
}

void read_payload_and_description(std::string_view input) {
  static const auto kMemory = allocate_buffer(device_at(CUVIS_CUDA_DEVICE_HOST), kSampleAllocation,
                                              CUVIS_CUDA_IPC_BACKEND_HOST);
  const Payload payload = read_payload(input.substr(0, sizeof(Payload)));
  const std::string description(input.substr(sizeof(Payload)));
  const std::string sent_on = encode(decode_description(description).get());
  promise(without_refusal([&] { return encode(decode_description(sent_on).get()); }) == sent_on,
          "the description reads back");

  const Descriptor& descriptor = payload.descriptor;
  check_descriptor(descriptor);
  const auto named = kMemory->slice(descriptor.offset, descriptor.size - descriptor.offset);
  const auto image =
      image_of_payload(payload, {named->parts(), description, !read_ticket(descriptor)});
  promise(image->start() == named->start() && image->size() <= named->size(),
          "the image lies within the descriptor's data");
  promise(
      image->description() == nullptr || image->description()->geometry().bytes() == image->size(),
      "the description fits the memory");
  if (image->description() != nullptr) save_as_header(*image->description());
}

Inputs payload_seeds() {
  const Descriptor ours = sample_descriptor(CUVIS_CUDA_IPC_BACKEND_VMM);
  const auto of_image = [](const Descriptor& descriptor) {
    return std::string(bytes_of(Payload{.width = kSampleGeometry.width,
                                        .height = kSampleGeometry.height,
                                        .channels = kSampleGeometry.bands,
                                        .format = kSampleGeometry.format,
                                        .descriptor = descriptor}));
  };
  return {of_image(ours) + encode(sample_description().get()), of_image(sample_without_ticket()),
          std::string(bytes_of(Payload{.descriptor = ours}))};
}

}  // namespace

const Target kPayload{"payload", read_payload_and_description, payload_seeds};

}  // namespace cuvis_cuda::impl::fuzz
