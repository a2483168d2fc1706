#include "address_space.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "faults.hpp"

namespace simulated {
namespace {

constexpr size_t kSpan = size_t{64} << 30;
constexpr int kUnbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

auto& taken = *new std::map<CUdeviceptr, size_t>;
CUdeviceptr first_address = 0;

void* map(void* where, size_t size, int protection, int flags, int file = -1, size_t offset = 0) {
  void* mapped = mmap(where, size, protection, flags, file, static_cast<off_t>(offset));
  require(mapped != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  return mapped;
}

// The start of the device addresses, which the mirror follows.
CUdeviceptr reserve_addresses() {
#ifdef SIMULATED_CUDA_UNUSED_ADDRESS
  // Nothing is reserved under QEMU; tests/emulation/emulation.cmake says why.
  return SIMULATED_CUDA_UNUSED_ADDRESS;
#else
  return address_of(map(nullptr, 2 * kSpan, PROT_NONE, kUnbacked));
#endif
}

}  // namespace

AddressRange::AddressRange(size_t size, size_t alignment) {
  require(size <= kSpan && alignment <= kSpan, CUDA_ERROR_OUT_OF_MEMORY);
  if (first_address == 0) first_address = reserve_addresses();
  alignment = std::max(alignment, size < kGranularity ? kPage : kGranularity);
  size = round_up(size, kPage);
  start_ = round_up(first_address, alignment);
  for (const auto& [other, other_size] : taken) {
    if (start_ + size <= other) break;
    start_ = round_up(other + other_size, alignment);
  }
  require(start_ + size <= first_address + kSpan, CUDA_ERROR_OUT_OF_MEMORY);
  taken[start_] = size;
}

AddressRange::~AddressRange() { remove_backing(start_, taken.extract(start_).mapped()); }

bool is_device_address(CUdeviceptr address) {
  return first_address != 0 && address - first_address < kSpan;
}

char* bytes_at(CUdeviceptr address) {
  return reinterpret_cast<char*>(is_device_address(address) ? address + kSpan : address);
}

void back_with_zeros(CUdeviceptr start, size_t size) {
  map(bytes_at(start), size, PROT_READ | PROT_WRITE, kUnbacked | MAP_FIXED);
}

void back_with_file(CUdeviceptr start, size_t size, int file, size_t offset) {
  map(bytes_at(start), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset);
}

void remove_backing(CUdeviceptr start, size_t size) {
  if (mmap(bytes_at(start), size, PROT_NONE, kUnbacked | MAP_FIXED, -1, 0) == MAP_FAILED) {
    misuse("the process has run out of mappings");
  }
}

void blank_if_asked(CUdeviceptr start, size_t size) {
  if (is_switched_on("SIMULATED_CUDA_BLANK_IMPORTS")) back_with_zeros(start, size);
}

}  // namespace simulated
