#pragma once

#include "channel/subscriber/cursor.hpp"

namespace cuvis_cuda::impl {

// The Cursor of a channel of frames, which may complete in any order.
class FrameCursor : public Cursor {
 public:
  using Cursor::Cursor;

  Due next_due(bool has_ended) override;
  // It reads the next frame's header and not the channel's counter, so that the frame arrives in
  // the one cache line that a subscriber spins on.
  bool has_news(uint64_t newest) const override {
    return control_block().frame_header(newest + 1).index > newest;
  }

 private:
  // Returns the index of the frame to receive, from `oldest` on, or 0 if there is none.
  uint64_t find_complete(uint64_t oldest, bool has_ended) const;
  bool is_complete(uint64_t index) const;

  uint64_t newest_ = next() - 1;
};

}  // namespace cuvis_cuda::impl
