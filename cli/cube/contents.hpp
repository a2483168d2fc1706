#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "cube/device.hpp"
#include "cuvis_cuda/measurement.hpp"

// Loading, saving, downloading and checksumming whole cubes.
namespace cli {

using cuvis_cuda::Buffer;

// Downloads the buffer in chunks of whole elements, and passes each to the observer in order.
using ChunkObserver = std::function<void(std::span<const std::byte>)>;
void download_in_chunks(const Buffer& buffer, const ChunkObserver& observer);

// Returns the description that loading the file would give. Reads only the header, and prints its
// warnings.
cuvis_cuda::Description describe_file(const std::string& path);
// Loads part of a file whose warnings describe_file() has printed already.
Buffer load_without_warnings(const std::string& path, int device,
                             const cuvis_cuda::LoadOptions& part);

// Each of these shows a progress bar, and throws if the user interrupts it.
Buffer load_cube(const std::string& path, DeviceAndBackend location);
// Like load_without_warnings(), with a progress bar.
Buffer load_part(const std::string& path, int device, cuvis_cuda::LoadOptions part);
void save_cube(const Buffer& cube, const std::string& path);
// The SHA-256 of the bytes in memory order. The observer sees them too, which saves a download.
std::string checksum(const Buffer& buffer, const ChunkObserver& observer = {});

}  // namespace cli
