#include "api/handles.hpp"

#include <atomic>

#include "base/bytes.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr size_t kMaxSpareNodes = 1024;

// The counter survives a fork, so a child does not reuse its parent's handles. It starts at a
// random value, so that a second copy of this library, embedded in an SDK, is unlikely to issue the
// same ones.
CUVIS_HANDLE next_number(uint32_t numbers) {
  static std::atomic<uint32_t> counter = read_as<uint32_t>(random_id().data());
  return CUVIS_CUDA_FIRST_HANDLE + static_cast<CUVIS_HANDLE>(counter++ & (numbers - 1));
}

}  // namespace

Handles::Handles(uint32_t numbers) : numbers_(numbers) { spare_nodes_.reserve(kMaxSpareNodes); }

Handles::Added Handles::add_entry(Entry entry) {
  const std::lock_guard lock(mutex_);
  CUVIS_HANDLE handle = next_number(numbers_);
  while (entries_.contains(handle)) handle = next_number(numbers_);
  if (spare_nodes_.empty()) return {handle, &(entries_[handle] = std::move(entry))};
  Entries::node_type& node = spare_nodes_.back();
  node.key() = handle;
  node.mapped() = std::move(entry);
  // The table has held as many before, so it does not grow.
  const auto added = entries_.insert(std::move(node)).position;
  spare_nodes_.pop_back();
  return {handle, &added->second};
}

std::shared_ptr<void> Handles::take_entry(CUVIS_HANDLE& handle, const std::string_view* kind) {
  if (handle == CUVIS_HANDLE_NULL) return nullptr;
  const std::lock_guard lock(mutex_);
  auto node = entries_.extract(find(handle, kind));
  handle = CUVIS_HANDLE_NULL;
  auto object = std::move(node.mapped().object);
  if (spare_nodes_.size() < kMaxSpareNodes) spare_nodes_.push_back(std::move(node));
  return object;
}

Handles::Entries::iterator Handles::find(CUVIS_HANDLE handle, const std::string_view* kind) {
  const auto entry = entries_.find(handle);
  if (entry != entries_.end() && entry->second.kind == kind) return entry;
  if (entry != entries_.end()) {
    fail(CUVIS_CUDA_ERROR_HANDLE, "handle {} is {}, not {}", handle, *entry->second.kind, *kind);
  }
  if (handle == CUVIS_HANDLE_NULL) {
    fail(CUVIS_CUDA_ERROR_HANDLE, "the handle is 0, as after a free, and {} is needed", *kind);
  }
  if (handle < CUVIS_CUDA_FIRST_HANDLE) {
    fail(CUVIS_CUDA_ERROR_HANDLE,
         "handle {} is not this library's; if an SDK made it, call that SDK's function", handle);
  }
  fail(CUVIS_CUDA_ERROR_HANDLE, "handle {} has been freed, or is not this library's{}", handle,
       fork_depth() > 0
           ? "; handles do not survive a fork, so spawn the process, or open a descriptor"
           : "");
}

Handles& handles() { return per_process<Handles>(); }

}  // namespace cuvis_cuda::impl
