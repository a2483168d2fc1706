#include "ipc/description_wire.hpp"

#include "base/error.hpp"

namespace cuvis_cuda::impl {
namespace {

// The start of a serialized description. The wavelengths follow, and then each key and value as a
// null-terminated string. Comments, if any, are one more such string at the end, which older
// readers ignore.
struct Header {
  Geometry geometry;
  uint64_t wavelengths;
  uint64_t entries;
};
static_assert(std::has_unique_object_representations_v<Header> && sizeof(Header) == 48);

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) fail(CUVIS_CUDA_ERROR_DAMAGED, "it is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::string take_text(std::string_view& bytes) {
  std::string taken(take(bytes, bytes.find('\0')));
  take(bytes, 1);
  return taken;
}

}  // namespace

std::string encode(const ImageDescription* description) {
  if (description == nullptr) return {};
  const Header header{description->geometry(), description->wavelengths().size(),
                      description->metadata().size()};
  std::string bytes(bytes_of(header));
  for (const double wavelength : description->wavelengths()) bytes += bytes_of(wavelength);
  for (const auto& [key, value] : description->metadata()) {
    bytes.append(key).append(1, '\0').append(value).append(1, '\0');
  }
  if (!description->comments().empty()) bytes.append(description->comments()).append(1, '\0');
  return bytes;
}

std::shared_ptr<const ImageDescription> decode_description(std::string_view bytes) try {
  if (bytes.empty()) return nullptr;
  const auto header = read_as<Header>(take(bytes, sizeof(Header)).data());
  if (header.wavelengths > kMaxBands || header.entries > kMaxMetadataEntries) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "it counts too many wavelengths or keys");
  }
  std::vector<double> wavelengths;
  while (wavelengths.size() < header.wavelengths) {
    wavelengths.push_back(read_as<double>(take(bytes, sizeof(double)).data()));
  }
  Metadata metadata;
  while (metadata.size() < header.entries) metadata.push_back({take_text(bytes), take_text(bytes)});
  return std::make_shared<ImageDescription>(header.geometry, std::move(wavelengths),
                                            std::move(metadata),
                                            bytes.empty() ? "" : take_text(bytes));
} catch (const Error& error) {
  fail(CUVIS_CUDA_ERROR_DAMAGED, "the exporter's image description cannot be read: {}",
       error.what());
}

}  // namespace cuvis_cuda::impl
