#include "peers.hpp"

#include "contexts.hpp"
#include "devices.hpp"
#include "faults.hpp"

namespace simulated {
namespace {

bool enabled[kCards][kCards];

SIMULATE(cuDeviceCanAccessPeer, 4000, kStarted, int* can, CUdevice device, CUdevice peer) {
  required(can) = can_access_peer(device, peer) ? 1 : 0;
}

SIMULATE(cuDeviceGetP2PAttribute, 8000, kStarted, int* value, CUdevice_P2PAttribute which,
         CUdevice source, CUdevice target) {
  require(source != target, CUDA_ERROR_INVALID_DEVICE);
  const bool linked = can_access_peer(source, target);
  require(which >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
          which <= CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED);
  required(value) = linked && which != CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK ? 1 : 0;
}

SIMULATE(cuCtxEnablePeerAccess, 4000, kContext, CUcontext peer, unsigned flags) {
  require(flags == 0);
  require(!is_peer_enabled(current_device(), device_of(peer)),
          CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  enable_peer(current_device(), device_of(peer));
}

SIMULATE(cuCtxDisablePeerAccess, 4000, kContext, CUcontext peer) {
  require(is_peer_enabled(current_device(), device_of(peer)), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  enabled[current_device()][device_of(peer)] = false;
}

}  // namespace

bool can_access_peer(int device, int peer) {
  return card_of(device) != card_of(peer) && !is_switched_on("SIMULATED_CUDA_NO_PEERS");
}

bool is_peer_enabled(int device, int peer) { return enabled[device][peer]; }

void enable_peer(int device, int peer) {
  require(can_access_peer(device, peer), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  enabled[device][peer] = true;
}

}  // namespace simulated
