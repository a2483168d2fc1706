#pragma once

#include <functional>

#include "cuda/gpu.hpp"

namespace cuvis_cuda::impl {

bool can_access_peer(const Gpu& accessor, const Gpu& owner);
void require_peers(const Gpu& accessor, const Gpu& owner);

// The caller's own switch, beside any PeerGrant.
void enable_peer(Gpu& accessor, Gpu& owner);
void disable_peer(Gpu& accessor, Gpu& owner);

// Lets one GPU reach all memory of another while it lives.
class PeerGrant : Immovable {
 public:
  PeerGrant(Gpu& accessor, Gpu& owner);
  ~PeerGrant();

 private:
  Gpu& accessor_;
  Gpu& owner_;
};

// The driver's switch leaves out pools and VMM, so each of those subscribes to follow it. The
// function is called at once for the GPUs that have access now.
class PeerSubscription : Immovable {
 public:
  using SetAccess = std::function<void(const Gpu& accessor, bool allowed)>;

  PeerSubscription(const Gpu& owner, SetAccess set_access);
  ~PeerSubscription();

  const Gpu& owner() const { return owner_; }
  void set_access(const Gpu& accessor, bool allowed) const { set_access_(accessor, allowed); }

 private:
  const Gpu& owner_;
  SetAccess set_access_;
};

}  // namespace cuvis_cuda::impl
