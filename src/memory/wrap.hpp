#pragma once

#include <functional>
#include <memory>

#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// Wraps memory that `owner` keeps alive. No backend can share it, so an export makes a snapshot.
std::shared_ptr<Buffer> wrap_private(const Region& region, std::shared_ptr<void> owner);

// Wraps a caller's memory, after checking that it is on the region's device, and finds a backend
// that can export it. `release` runs when the memory is no longer used, and never if this throws.
std::shared_ptr<Buffer> wrap(const Region& region, std::function<void()> release);

// Creates the Storage for one slot of a channel. It covers the same memory at the same addresses as
// `whole`, but has its own fences and leases.
std::unique_ptr<Storage> storage_for_slot(const std::shared_ptr<Storage>& whole);
// The same for a private copy that stands in for a slot. An export of it makes a snapshot.
std::unique_ptr<Storage> storage_for_copied_slot(const std::shared_ptr<Storage>& copy);

// Maps shared memory twice in a row. The result's range is the first of the two, and its buffers
// may reach into the second. Returns null if the backend cannot do that.
std::shared_ptr<Storage> map_twice(const std::shared_ptr<Storage>& whole);

}  // namespace cuvis_cuda::impl
