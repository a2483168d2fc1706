#include "cuda/peer.hpp"

#include <map>
#include <mutex>
#include <set>

#include "base/log.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

// The state of peer access from one GPU to another.
struct Link {
  unsigned grants = 0;
  bool enabled_by_caller = false;
  // Whether this library's cuCtxEnablePeerAccess enabled the access. If other code did, disabling
  // it is left to that code.
  bool contexts_enabled_here = false;
};

// The peer access of the whole process.
struct Peers {
  std::mutex mutex;
  std::map<std::pair<Gpu*, const Gpu*>, Link> links;
  std::set<const PeerSubscription*> subscriptions;

  Link& link(Gpu& accessor, const Gpu& owner) { return links[{&accessor, &owner}]; }
  void grant(Gpu& accessor, Gpu& owner);
  void revoke(Gpu& accessor, Gpu& owner);
  void remove_access(Gpu& accessor, Gpu& owner);
};

void Peers::grant(Gpu& accessor, Gpu& owner) {
  require_peers(accessor, owner);
  Link& between = link(accessor, owner);
  if (between.grants == 0) {
    const ContextGuard guard(accessor);
    const CUresult result = driver().cuCtxEnablePeerAccess.attempt(owner.context(), 0);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
      fail_driver("cuCtxEnablePeerAccess", result);
    }
    try {
      for (const auto* subscription : subscriptions) {
        if (&subscription->owner() == &owner) subscription->set_access(accessor, true);
      }
    } catch (...) {
      remove_access(accessor, owner);
      if (result == CUDA_SUCCESS) driver().cuCtxDisablePeerAccess.attempt(owner.context());
      throw;
    }
    between.contexts_enabled_here |= result == CUDA_SUCCESS;
  }
  ++between.grants;
}

void Peers::revoke(Gpu& accessor, Gpu& owner) {
  if (--link(accessor, owner).grants == 0) remove_access(accessor, owner);
}

void Peers::remove_access(Gpu& accessor, Gpu& owner) {
  const ContextGuard guard(accessor.context_if_started(), std::nothrow);
  for (const auto* subscription : subscriptions) {
    try {
      if (&subscription->owner() == &owner) subscription->set_access(accessor, false);
    } catch (const Error& error) {
      log_warning(
          format_text("device {} keeps access to a buffer: {}", accessor.ordinal(), error.what()));
    }
  }
}

}  // namespace

bool can_access_peer(const Gpu& accessor, const Gpu& owner) {
  int can = 0;
  driver().cuDeviceCanAccessPeer(&can, accessor.handle(), owner.handle());
  return can != 0;
}

void require_peers(const Gpu& accessor, const Gpu& owner) {
  if (!can_access_peer(accessor, owner)) {
    fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE,
         "device {} cannot reach the memory of device {}; copy it with cuvis_cuda_mem_copy",
         accessor.ordinal(), owner.ordinal());
  }
}

void enable_peer(Gpu& accessor, Gpu& owner) {
  auto& peers = per_process<Peers>();
  const std::lock_guard lock(peers.mutex);
  if (peers.link(accessor, owner).enabled_by_caller) return;
  peers.grant(accessor, owner);
  peers.link(accessor, owner).enabled_by_caller = true;
}

void disable_peer(Gpu& accessor, Gpu& owner) {
  if (accessor.context_if_started() == nullptr) return;
  {
    const ContextGuard guard(accessor);
    driver().cuCtxSynchronize();
  }
  auto& peers = per_process<Peers>();
  const std::lock_guard lock(peers.mutex);
  Link& between = peers.link(accessor, owner);
  if (std::exchange(between.enabled_by_caller, false)) peers.revoke(accessor, owner);
  // Only this explicit call disables the access in the driver, and the end of a PeerGrant does not.
  // The driver does not count enables, and other code may have come to rely on the access.
  if (between.grants == 0 && std::exchange(between.contexts_enabled_here, false)) {
    const ContextGuard guard(accessor.context_if_started(), std::nothrow);
    driver().cuCtxDisablePeerAccess.attempt(owner.context_if_started());
  }
}

PeerGrant::PeerGrant(Gpu& accessor, Gpu& owner) : accessor_(accessor), owner_(owner) {
  auto& peers = per_process<Peers>();
  const std::lock_guard lock(peers.mutex);
  peers.grant(accessor, owner);
}

PeerGrant::~PeerGrant() {
  auto& peers = per_process<Peers>();
  const std::lock_guard lock(peers.mutex);
  peers.revoke(accessor_, owner_);
}

PeerSubscription::PeerSubscription(const Gpu& owner, SetAccess set_access)
    : owner_(owner), set_access_(std::move(set_access)) {
  auto& peers = per_process<Peers>();
  const std::lock_guard lock(peers.mutex);
  for (const auto& [ends, link] : peers.links) {
    if (ends.second == &owner && link.grants > 0) set_access_(*ends.first, true);
  }
  peers.subscriptions.insert(this);
}

PeerSubscription::~PeerSubscription() {
  auto& peers = per_process<Peers>();
  const std::lock_guard lock(peers.mutex);
  peers.subscriptions.erase(this);
}

}  // namespace cuvis_cuda::impl
