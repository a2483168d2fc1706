#include "io/raw/integer_cast.hpp"

#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "geometry/geometry.hpp"

namespace cuvis_cuda::impl {
namespace {

template <class Stored, class Delivered>
void cast_each(std::span<const std::byte> from, std::byte* to, const std::string& path) {
  for (size_t at = 0; at < from.size(); at += sizeof(Stored), to += sizeof(Delivered)) {
    const auto value = read_as<Stored>(&from[at]);
    if (!std::in_range<Delivered>(value)) {
      fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
           "{} holds the value {}, and its 64-bit integers must fit {}; save it as float64", path,
           value, format_name(format_for({sizeof(Stored), std::is_signed_v<Stored>})));
    }
    const auto delivered = static_cast<Delivered>(+value);
    std::memcpy(to, &delivered, sizeof delivered);
  }
}

}  // namespace

int32_t format_for(IntegerType type) {
  if (type.is_signed) return type.bytes <= 2 ? CUVIS_CUDA_FORMAT_INT16 : CUVIS_CUDA_FORMAT_INT32;
  if (type.bytes == 1) return CUVIS_CUDA_FORMAT_UINT8;
  return type.bytes == 2 ? CUVIS_CUDA_FORMAT_UINT16 : CUVIS_CUDA_FORMAT_UINT32;
}

void cast_integers(IntegerType type, std::span<const std::byte> from, std::byte* to,
                   const std::string& path) {
  if (type.bytes == 1) {
    cast_each<int8_t, int16_t>(from, to, path);
  } else if (type.is_signed) {
    cast_each<int64_t, int32_t>(from, to, path);
  } else {
    cast_each<uint64_t, uint32_t>(from, to, path);
  }
}

}  // namespace cuvis_cuda::impl
