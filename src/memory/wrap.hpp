#pragma once

#include <functional>
#include <memory>

#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// A buffer over memory that lasts as long as its owner. It is exported as a snapshot.
std::shared_ptr<Buffer> wrap_private(const Region& region, std::shared_ptr<void> owner);

// Checks that a caller's memory is where it is said to be, and finds a way to share it. The
// callback runs only if this succeeds.
std::shared_ptr<Buffer> wrap(const Region& region, std::function<void()> release);

// The same memory at the same addresses, with fences and leases of its own.
std::unique_ptr<Storage> storage_for_slot(const std::shared_ptr<Storage>& whole);

}  // namespace cuvis_cuda::impl
