#include "api/handles.hpp"
#include "api/vendor/resolver.hpp"
#include "memory/wrap.hpp"

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_mem_wrap(int i_device, void* i_pMemory, uint64_t i_size,
                                 cuvis_cuda_release_callback_t i_release, void* i_pUser,
                                 CUVIS_CUDA_MEM* o_pMem) {
  return guarded(__func__, [&] {
    auto& mem = required(o_pMem, "o_pMem");
    const Region region{&device_at(i_device), address_of(non_null(i_pMemory, "i_pMemory")), i_size};
    mem = handles().add(wrap(region, [=] {
      if (i_release != nullptr) i_release(i_pMemory, i_pUser);
    }));
  });
}

CUVIS_STATUS cuvis_cuda_measurement_set_resolver(cuvis_cuda_resolver_t i_resolver, void* i_pUser) {
  return guarded(__func__, [&] { set_resolver(i_resolver, i_pUser); });
}
