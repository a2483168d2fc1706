#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

// Reading the integer types that images lack: int8, int64 and uint64.
namespace cuvis_cuda::impl {

// An integer type of a file.
struct IntegerType {
  uint64_t bytes;
  bool is_signed;
};

// The format of that type, or the nearest: int16 for int8, and 32 bits for 64.
int32_t format_for(IntegerType type);

// Converts integers of one of the three types to format_for(type). Throws for a value that does not
// fit, and names the file as `path`.
void cast_integers(IntegerType type, std::span<const std::byte> from, std::byte* to,
                   const std::string& path);

}  // namespace cuvis_cuda::impl
