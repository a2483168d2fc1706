#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace cuvis_cuda::impl {

// A thread-safe map of weak pointers: it finds objects without keeping them alive. No object's
// destructor runs under its lock.
template <class Key, class Value>
class WeakMap {
 public:
  std::shared_ptr<Value> find(const Key& key) const {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(key);
    return entry == entries_.end() ? nullptr : entry->second.lock();
  }

  // Returns `value`, or the live object that another thread has already inserted under the key.
  std::shared_ptr<Value> insert(const Key& key, const std::shared_ptr<Value>& value) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() >= sweep_at_) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * entries_.size() + kMinSweepSize;
    }
    auto& entry = entries_[key];
    if (auto earlier = entry.lock()) return earlier;
    entry = value;
    return value;
  }

 private:
  static constexpr size_t kMinSweepSize = 32;

  mutable std::mutex mutex_;
  std::map<Key, std::weak_ptr<Value>> entries_;
  size_t sweep_at_ = kMinSweepSize;
};

}  // namespace cuvis_cuda::impl
