#pragma once

#include <memory>
#include <string>
#include <tuple>

#include "base/weak_map.hpp"
#include "ipc/protocol.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// A live export, which all export handles of one buffer and backend share.
struct Export {
  std::shared_ptr<Buffer> buffer;
  std::shared_ptr<Storage> storage;  // the buffer's, or a snapshot
  Terms terms;
  std::string description;

  bool is_snapshot() const { return storage.get() != &buffer->storage(); }
  void fence_contexts() const { buffer->fence_contexts(); }
};

inline WeakMap<RandomId, Export>& live_exports() {
  return per_process<WeakMap<RandomId, Export>>();
}

// The memory that this process has shared or mapped, by its id, device and write protection.
using MappingKey = std::tuple<RandomId, int, bool>;
inline WeakMap<MappingKey, Storage>& mappings() {
  return per_process<WeakMap<MappingKey, Storage>>();
}

}  // namespace cuvis_cuda::impl
