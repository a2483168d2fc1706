#include "channel/protocol/slots.hpp"

#include "geometry/description.hpp"
#include "memory/wrap.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kSlotAlignment = 4 * kKiB;

}  // namespace

uint64_t Slots::bytes_for(const ImageDescription& frame, uint32_t count) {
  return count * round_up(frame.geometry().bytes(), kSlotAlignment);
}

Slots::Slots(Buffer::Parts memory, std::shared_ptr<const ImageDescription> frame, uint32_t count)
    : first_(std::move(memory)), stride_(bytes_for(*frame, 1)) {
  first_.size = frame->geometry().bytes();
  first_.description = std::move(frame);
  while (storages_.size() < count) storages_.push_back(storage_for_slot(first_.storage));
}

}  // namespace cuvis_cuda::impl
