#pragma once

#include "api/boundary.hpp"
#include "channel/protocol/messages.hpp"

namespace cuvis_cuda::impl {

inline void write_info(cuvis_cuda_channel_info_t* target, const ChannelStatus& status) {
  write_sized(target, "o_pInfo",
              {.width = status.geometry.width,
               .height = status.geometry.height,
               .channels = status.geometry.bands,
               .format = status.geometry.format,
               .layout = status.geometry.layout,
               .device = status.device,
               .backend = status.backend,
               .slots = status.slots,
               .slots_needed = status.slots_needed,
               .subscribers = status.subscribers,
               .pid = status.pid,
               .published = status.published,
               .flags = status.flags,
               .images = status.images});
}

}  // namespace cuvis_cuda::impl
