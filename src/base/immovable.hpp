#pragma once

namespace cuvis_cuda::impl {

// The base of classes that own something and are known by their address.
class Immovable {
 public:
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;

 protected:
  Immovable() = default;
  ~Immovable() = default;
};

}  // namespace cuvis_cuda::impl
