#pragma once

#include <memory>

#include "cuda/fences.hpp"
#include "memory/backends/backend.hpp"
#include "memory/scoped_byte_count.hpp"

namespace cuvis_cuda::impl {

// This process's right to memory that someone else owns. Destroying it tells the owner.
class KeepAlive : Immovable {
 public:
  virtual ~KeepAlive() = default;
  // The memory may still be touched afterwards, so the owner should not recycle it.
  virtual void forbid_reuse() {}
};

// Memory and all that must happen, in the reverse order of the members, before it is gone.
struct Block {
  std::unique_ptr<KeepAlive> keep_alive;
  ScopedByteCount tally;
  std::unique_ptr<Allocation> allocation;
  const Backend* backend = nullptr;  // null if it cannot be shared
  Fences fences;
};

}  // namespace cuvis_cuda::impl
