#pragma once

namespace cuvis_cuda::impl {

// A base class that forbids copies and moves, for objects that own a resource and whose address
// must stay valid.
class Immovable {
 public:
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;

 protected:
  Immovable() = default;
  ~Immovable() = default;
};

}  // namespace cuvis_cuda::impl
