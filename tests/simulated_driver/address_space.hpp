#pragma once

#include "entry.hpp"

// Device addresses lie in a range that the host cannot touch. Their bytes are mapped at the same
// offsets in a second range, the mirror.
namespace simulated {

constexpr size_t kPage = size_t{64} << 10;  // a multiple of any host's page
constexpr size_t kGranularity = size_t{2} << 20;

constexpr size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

// The lowest free device addresses, so that freed ones return at once.
class AddressRange {
 public:
  explicit AddressRange(size_t size, size_t alignment = 0);
  AddressRange(const AddressRange&) = delete;
  AddressRange& operator=(const AddressRange&) = delete;
  ~AddressRange();

  CUdeviceptr start() const { return start_; }

 private:
  CUdeviceptr start_;
};

bool is_device_address(CUdeviceptr address);
// Where the host finds the bytes of any address.
char* bytes_at(CUdeviceptr address);

void back_with_zeros(CUdeviceptr start, size_t size);
void back_with_file(CUdeviceptr start, size_t size, int file, size_t offset);
void remove_backing(CUdeviceptr start, size_t size);
// Replaces a fresh import's bytes with zeros, if SIMULATED_CUDA_BLANK_IMPORTS asks for that.
void blank_if_asked(CUdeviceptr start, size_t size);

}  // namespace simulated
