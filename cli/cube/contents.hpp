#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "cube/placement.hpp"
#include "cuvis_cuda/measurement.hpp"

// Work on all of a cube's bytes.
namespace cli {

using cuvis_cuda::Buffer;

// The bytes come to the host in pieces of whole elements, which the observer sees in order.
using PieceObserver = std::function<void(std::span<const std::byte>)>;
void read_in_pieces(const Buffer& buffer, const PieceObserver& observer);

// As a load would describe the whole cube. It reads the header alone, and shows its warnings.
cuvis_cuda::Description describe_file(const std::string& path);
// For a file that has been described: it does not show the warnings again.
Buffer load_quietly(const std::string& path, int device, const cuvis_cuda::LoadOptions& part);

// Each of these shows its progress, and throws if the user interrupts it.
Buffer load_cube(const std::string& path, Placement placement);
// As load_quietly().
Buffer load_part(const std::string& path, int device, cuvis_cuda::LoadOptions part);
void save_cube(const Buffer& cube, const std::string& path);
// The SHA-256 of the bytes as they lie.
std::string checksum(const Buffer& buffer, const PieceObserver& observer = {});

}  // namespace cli
