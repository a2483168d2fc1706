#pragma once

#include <memory>
#include <string>

#include "base/weak_map.hpp"
#include "ipc/protocol.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// A live export, which all export handles of one buffer and backend share.
struct Export {
  std::shared_ptr<Buffer> buffer;
  std::shared_ptr<Storage> storage;  // the buffer's, or a snapshot
  ExportInfo terms;
  std::string description;

  bool is_snapshot() const { return storage.get() != &buffer->storage(); }
  void fence_contexts() const { buffer->fence_contexts(); }
};

inline WeakMap<RandomId, Export>& live_exports() {
  return per_process<WeakMap<RandomId, Export>>();
}

// Identifies a mapping of shared memory. The exporter is part of the key, so memory that arrives
// through two exporters is mapped twice, and each import holds a lease from its own exporter.
struct MappingKey {
  RandomId memory;
  RandomId exporter;
  int device;
  bool write_protected;

  auto operator<=>(const MappingKey&) const = default;
};

// The memory that this process has shared or mapped.
inline WeakMap<MappingKey, Storage>& mappings() {
  return per_process<WeakMap<MappingKey, Storage>>();
}

}  // namespace cuvis_cuda::impl
