#pragma once

#include <functional>

#include "cuda/gpu.hpp"

namespace cuvis_cuda::impl {

bool can_access_peer(const Gpu& accessor, const Gpu& owner);
void require_peers(const Gpu& accessor, const Gpu& owner);

// Peer access as the public API switches it. It counts as one grant, independent of any PeerGrant.
void enable_peer(Gpu& accessor, Gpu& owner);
void disable_peer(Gpu& accessor, Gpu& owner);

// A counted grant of peer access: while it lives, `accessor` can access all memory of `owner`.
class PeerGrant : Immovable {
 public:
  PeerGrant(Gpu& accessor, Gpu& owner);
  ~PeerGrant();

 private:
  Gpu& accessor_;
  Gpu& owner_;
};

// Registers a callback for changes of peer access to one GPU. cuCtxEnablePeerAccess does not cover
// pools and VMM mappings, so each of those sets its own access from such a callback. The
// constructor calls it for every GPU that already has access.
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
