#pragma once

#include <memory>

#include "cuda/fences.hpp"
#include "memory/backends/backend.hpp"
#include "memory/scoped_byte_count.hpp"

namespace cuvis_cuda::impl {

// A token that keeps memory alive which belongs to someone else, such as a lease from an exporter.
// Destroying it releases the memory to its owner.
class KeepAlive : Immovable {
 public:
  virtual ~KeepAlive() = default;
  // Tells the owner not to recycle the memory, since it may still be accessed after the release.
  virtual void forbid_reuse() {}
};

// An allocation with everything that its lifetime depends on. The order of the members matters: the
// memory is unmapped before the KeepAlive releases it to its owner.
struct Block {
  std::unique_ptr<KeepAlive> keep_alive;
  ScopedByteCount byte_count;
  std::unique_ptr<Allocation> allocation;
  const Backend* backend = nullptr;  // null if it cannot be shared
  Fences fences;
};

}  // namespace cuvis_cuda::impl
