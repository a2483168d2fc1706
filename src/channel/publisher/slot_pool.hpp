#pragma once

#include <optional>
#include <string>
#include <vector>

#include "channel/publisher/channel_state.hpp"

namespace cuvis_cuda::impl {

// The slots of a channel of frames: which frame is in which, and which can be used again.
// NOLINTNEXTLINE(misc-multiple-inheritance): the second base only lets loans own the pool
class SlotPool : public ChannelState, public std::enable_shared_from_this<SlotPool> {
 public:
  explicit SlotPool(const ChannelSetup& setup);

  // Null if no slot is free.
  std::shared_ptr<Buffer> try_acquire();
  // Describes what occupies the slots, for the error message when none is free.
  std::string explain_shortage();
  // The caller must have validated the options. `keys` are from encode_frame_keys().
  void publish(const Buffer& slot, const cuvis_cuda_publish_options_t& options,
               std::string_view keys, bool is_complete);
  bool has_incomplete_frames() override;

  // Returns the images of an acquired slot, and nothing for any other buffer.
  static std::vector<KeyedImage> images_of(const Buffer& slot);

 private:
  // The state of one slot.
  struct Slot {
    std::unique_ptr<Storage> storage;
    uint64_t offset = 0;
    uint64_t index = 0;                 // 0 while it holds no frame
    bool is_incomplete = false;         // the GPU is still writing the frame
    std::atomic<bool> is_lent = false;  // the publisher has a buffer for it
  };
  struct Loan;

  uint64_t newest_complete() override;
  // Returns a slot that no one uses and whose frame is older than `limit`, or null.
  Slot* choose_slot(uint64_t limit);

  const uint64_t cube_bytes_;
  std::vector<Slot> slots_;
  uint64_t newest_complete_ = 0;
};

}  // namespace cuvis_cuda::impl
