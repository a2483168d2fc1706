#include "cuda/peer.hpp"

#include "api/boundary.hpp"
#include "memory/device.hpp"

using namespace cuvis_cuda::impl;

namespace {

std::pair<Gpu&, Gpu&> two_gpus(int device, int peer) {
  if (device == CUVIS_CUDA_DEVICE_HOST || peer == CUVIS_CUDA_DEVICE_HOST) {
    fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE, "the host device has no peers");
  }
  if (device == peer) fail(CUVIS_CUDA_ERROR_ARGUMENT, "device {} is not its own peer", device);
  return {gpu_at(device), gpu_at(peer)};
}

CUdevice_P2PAttribute to_driver_attribute(int attribute) {
  switch (attribute) {
    case CUVIS_CUDA_PEER_PERFORMANCE_RANK:
      return CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK;
    case CUVIS_CUDA_PEER_ACCESS_SUPPORTED:
      return CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED;
    case CUVIS_CUDA_PEER_NATIVE_ATOMIC_SUPPORTED:
      return CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
    case CUVIS_CUDA_PEER_CUDA_ARRAY_ACCESS_SUPPORTED:
      return CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED;
    default:
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is not an attribute; use a cuvis_cuda_peer_attribute_t",
           attribute);
  }
}

}  // namespace

CUVIS_STATUS cuvis_cuda_peer_can_access(int i_device, int i_peer, int* o_pCanAccess) {
  return guarded(__func__, [&] {
    auto& can = required(o_pCanAccess, "o_pCanAccess");
    const Gpu* gpu = device_at(i_device).gpu();
    const Gpu* peer = device_at(i_peer).gpu();
    can = gpu != nullptr && peer != nullptr && can_access_peer(*gpu, *peer) ? 1 : 0;
  });
}

CUVIS_STATUS cuvis_cuda_peer_enable(int i_device, int i_peer) {
  return guarded(__func__, [&] {
    const auto [gpu, peer] = two_gpus(i_device, i_peer);
    enable_peer(gpu, peer);
  });
}

CUVIS_STATUS cuvis_cuda_peer_disable(int i_device, int i_peer) {
  return guarded(__func__, [&] {
    const auto [gpu, peer] = two_gpus(i_device, i_peer);
    disable_peer(gpu, peer);
  });
}

CUVIS_STATUS cuvis_cuda_peer_get_attribute(int i_device, int i_peer, int i_attribute,
                                           int* o_pValue) {
  return guarded(__func__, [&] {
    auto& value = required(o_pValue, "o_pValue");
    const CUdevice_P2PAttribute attribute = to_driver_attribute(i_attribute);
    const auto [gpu, peer] = two_gpus(i_device, i_peer);
    driver().cuDeviceGetP2PAttribute(&value, attribute, gpu.handle(), peer.handle());
  });
}
