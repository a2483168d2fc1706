#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace cuvis_cuda::impl {

// Payloads, messages and saved cubes are written as raw memory, so their formats assume a
// little-endian 64-bit machine.
static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8);

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr uint64_t round_up(uint64_t value, uint64_t step) { return divide_up(value, step) * step; }

// Whether [offset, offset + length) lies in [0, size), with no sum that could overflow.
constexpr bool fits(uint64_t offset, uint64_t length, uint64_t size) {
  return offset <= size && length <= size - offset;
}

template <class T>
  requires std::is_trivially_copyable_v<T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
  requires std::is_trivially_copyable_v<T>
T read_as(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// An address as the CUDA driver takes it. With unified addressing, one address space covers the
// host and every GPU.
using Address = unsigned long long;

inline Address address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

inline std::byte* pointer_to(Address address) { return std::bit_cast<std::byte*>(address); }

}  // namespace cuvis_cuda::impl
