/**
 * @file
 * Exporting a buffer, and opening it in any process on the machine.
 */
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>

#include "buffer.hpp"

namespace cuvis_cuda {

/** An export, as plain bytes for another process. */
using Descriptor = CUVIS_CUDA_IPC_DESCRIPTOR;

/** An image's geometry and its descriptor, in the cuvis SDK's format. */
using Payload = std::array<uint8_t, CUVIS_CUDA_IPC_PAYLOAD_SIZE>;

/** What an export shares. */
struct ExportInfo {
  Backend backend = Backend::kAuto;  ///< The real one, never kAuto.
  bool is_snapshot = false;          ///< Whether it is a copy of the buffer.
};

/** A live export, which is a reference of its own. Imports stay valid after it ends. */
class Export : public Owner<Export, cuvis_cuda_ipc_handle_free> {
 public:
  /** An empty owner. */
  Export() = default;

  /** Exports a buffer: itself for Backend::kAuto or its own backend, and otherwise a snapshot. */
  explicit Export(const Buffer& buffer, Backend backend = Backend::kAuto) {
    *this = adopt(
        detail::output_of<cuvis_cuda_ipc_handle_create>(buffer.get(), static_cast<int>(backend)));
  }

  /** What another process passes to open_descriptor(). */
  Descriptor descriptor() const { return detail::output_of<cuvis_cuda_ipc_get_descriptor>(get()); }

  /** What another process passes to open_payload(). */
  Payload payload() const {
    Payload found{};
    check(cuvis_cuda_ipc_get_payload(get(), found.data(), found.size()));
    return found;
  }

  /** Whether it shares the buffer itself, and through which backend. */
  ExportInfo info() const {
    const auto found = detail::output_of<cuvis_cuda_ipc_get_info>(get());
    return {static_cast<Backend>(found.backend), found.is_snapshot != 0};
  }
};

/** How to open an export; see #cuvis_cuda_open_options_t. */
struct OpenOptions {
  bool read_only = false;          ///< Refuse writes to the import.
  std::optional<int> device = {};  ///< The GPU to map onto; by default the one with the memory.
  std::optional<int> fd = {};      ///< This process's copy of a cuvis SDK's file descriptor.
  /** How long the exporter may take to answer, from 1 ms to 49 days; 10 s by default. */
  std::optional<std::chrono::milliseconds> timeout = {};
};

/// @cond
namespace detail {

inline cuvis_cuda_open_options_t for_c(const OpenOptions& options) {
  auto given = sized<cuvis_cuda_open_options_t>();
  if (options.read_only) given.flags |= CUVIS_CUDA_OPEN_READ_ONLY;
  if (options.device) given.flags |= CUVIS_CUDA_OPEN_DEVICE_SET;
  if (options.fd) given.flags |= CUVIS_CUDA_OPEN_FD_SET;
  given.device = options.device.value_or(0);
  given.fd = options.fd.value_or(0);
  if (options.timeout) {
    // To C, 0 would mean the default.
    given.timeout_ms =
        static_cast<uint32_t>(std::clamp<int64_t>(options.timeout->count(), 1, UINT32_MAX));
  }
  return given;
}

}  // namespace detail
/// @endcond

/** Maps an export without a copy. The buffer holds a lease, and the exporter's description. */
inline Buffer open_descriptor(const Descriptor& descriptor, const OpenOptions& options = {}) {
  const auto given = detail::for_c(options);
  return Buffer::adopt(detail::output_of<cuvis_cuda_ipc_open>(&descriptor, &given));
}

/** Opens the @p size bytes of a payload from this library or the cuvis SDK, likewise. */
inline Buffer open_payload(const void* payload, uint64_t size, const OpenOptions& options = {}) {
  const auto given = detail::for_c(options);
  return Buffer::adopt(detail::output_of<cuvis_cuda_ipc_open_payload>(payload, size, &given));
}

}  // namespace cuvis_cuda
