#include "api/handles.hpp"
#include "ipc/image_sharing.hpp"

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_ipc_open(const CUVIS_CUDA_IPC_DESCRIPTOR* i_pDesc,
                                 const cuvis_cuda_open_options_t* i_pOptions,
                                 CUVIS_CUDA_MEM* o_pMem) {
  return guarded(__func__, [&] {
    auto& mem = required(o_pMem, "o_pMem");
    // The descriptor is copied, since one inside a received message need not be aligned.
    const auto descriptor = read_as<Descriptor>(non_null(i_pDesc, "i_pDesc"));
    mem = handles().add(open_image(descriptor, read_options(i_pOptions)));
  });
}

CUVIS_STATUS cuvis_cuda_ipc_get_info(CUVIS_CUDA_IPC i_ipc, cuvis_cuda_ipc_info_t* o_pInfo) {
  return guarded(__func__, [&] {
    const auto exported = handles().get<Export>(i_ipc);
    write_sized(o_pInfo, "o_pInfo",
                {.backend = exported->terms.descriptor.backend,
                 .is_snapshot = exported->is_snapshot() ? 1 : 0});
  });
}

CUVIS_STATUS cuvis_cuda_ipc_get_payload(CUVIS_CUDA_IPC i_ipc, void* o_pPayload,
                                        uint64_t i_capacity) {
  return guarded(__func__, [&] {
    const Payload payload = payload_of(*handles().get<Export>(i_ipc));
    if (i_capacity < sizeof payload) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "a payload takes {} bytes, and there is room for {}",
           sizeof payload, i_capacity);
    }
    std::memcpy(non_null(o_pPayload, "o_pPayload"), &payload, sizeof payload);
  });
}

CUVIS_STATUS cuvis_cuda_ipc_open_payload(const void* i_pPayload, uint64_t i_size,
                                         const cuvis_cuda_open_options_t* i_pOptions,
                                         CUVIS_CUDA_MEM* o_pMem) {
  return guarded(__func__, [&] {
    auto& mem = required(o_pMem, "o_pMem");
    const std::string_view bytes(static_cast<const char*>(non_null(i_pPayload, "i_pPayload")),
                                 i_size);
    mem = handles().add(open_payload(bytes, read_options(i_pOptions)));
  });
}
