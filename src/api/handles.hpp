#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "api/boundary.hpp"
#include "memory/deferred.hpp"

namespace cuvis_cuda::impl {

class Buffer;
class Conversion;
class FileSummary;
class Function;
class Measurement;
class Module;
class Publisher;
class StepChain;
class Subscriber;
struct Export;
struct Texture;

// How error messages name each type of object. The constant's address also serves as the type's
// tag.
template <class Object>
constexpr std::string_view kHandleKind{};
template <>
inline constexpr std::string_view kHandleKind<Buffer> = "a buffer";
template <>
inline constexpr std::string_view kHandleKind<Export> = "an export";
template <>
inline constexpr std::string_view kHandleKind<Measurement> = "a measurement";
template <>
inline constexpr std::string_view kHandleKind<FileSummary> = "a file";
template <>
inline constexpr std::string_view kHandleKind<Module> = "a module";
template <>
inline constexpr std::string_view kHandleKind<Function> = "a function";
template <>
inline constexpr std::string_view kHandleKind<Texture> = "a texture reference";
template <>
inline constexpr std::string_view kHandleKind<Publisher> = "a publisher";
template <>
inline constexpr std::string_view kHandleKind<Subscriber> = "a subscriber";
template <>
inline constexpr std::string_view kHandleKind<Conversion> = "a conversion";
template <>
inline constexpr std::string_view kHandleKind<StepChain> = "a chain of steps";

// The handle table, which maps the numbers that callers hold to objects. Using a freed handle, or
// one of the wrong type, throws.
class Handles {
 public:
  // Handles cycle through `numbers` values, which must be a power of two.
  explicit Handles(uint32_t numbers = CUVIS_CUDA_FIRST_HANDLE);

  template <class Object>
  CUVIS_HANDLE add(std::shared_ptr<Object> object) {
    return add_entry({&kHandleKind<Object>, std::move(object)}).handle;
  }

  // As add(wait()), but it makes the entry first, so that little is left to do after the wait.
  template <class Wait>
  CUVIS_HANDLE add_awaited(Wait wait) {
    auto [handle, entry] = add_entry({&kAwaited, nullptr});
    try {
      auto object = wait();
      const std::lock_guard lock(mutex_);
      *entry = {&kHandleKind<typename decltype(object)::element_type>, std::move(object)};
      return handle;
    } catch (...) {
      take_entry(handle, &kAwaited);
      throw;
    }
  }

  template <class Object>
  std::shared_ptr<Object> get(CUVIS_HANDLE handle) {
    const std::lock_guard lock(mutex_);
    return std::static_pointer_cast<Object>(find(handle, &kHandleKind<Object>)->second.object);
  }

  // Removes the entry, sets the handle to 0 and returns the object. Returns null if the handle is
  // already 0.
  template <class Object>
  std::shared_ptr<Object> take(CUVIS_HANDLE& handle) {
    return std::static_pointer_cast<Object>(take_entry(handle, &kHandleKind<Object>));
  }

 private:
  struct Entry {
    const std::string_view* kind;
    std::shared_ptr<void> object;
  };
  using Entries = std::unordered_map<CUVIS_HANDLE, Entry>;

  struct Added {
    CUVIS_HANDLE handle;
    Entry* entry;  // valid until it is taken
  };

  static constexpr std::string_view kAwaited = "not in use yet";

  Added add_entry(Entry entry);
  std::shared_ptr<void> take_entry(CUVIS_HANDLE& handle, const std::string_view* kind);
  Entries::iterator find(CUVIS_HANDLE handle, const std::string_view* kind);

  uint32_t numbers_;
  std::mutex mutex_;
  Entries entries_;
  std::vector<Entries::node_type> spare_nodes_;  // so that a frame's handle allocates nothing
};

Handles& handles();

// Frees a handle whose memory may be in use by enqueued GPU work, and fences that work first.
template <class Object>
void free_fenced(CUVIS_HANDLE& handle) {
  if (const auto object = handles().take<Object>(handle)) object->fence_contexts();
  poll_deferred_if_threadless();
}

}  // namespace cuvis_cuda::impl
