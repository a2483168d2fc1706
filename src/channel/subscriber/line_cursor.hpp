#pragma once

#include "channel/subscriber/cursor.hpp"

namespace cuvis_cuda::impl {

// The Cursor of a line channel. Finding a window takes the same time however many lines it has.
class LineCursor : public Cursor {
 public:
  LineCursor(ControlBlockView control_block, SubscriberControlBlock& own_block, const Join& request,
             const Welcome& welcome, bool takes_partial)
      : Cursor(control_block, own_block, request, welcome), takes_partial_(takes_partial) {}

  Due next_due(bool has_ended) override;
  bool has_news(uint64_t newest) const override {
    return control_block().header().published != newest;
  }

 private:
  uint64_t choose_start(uint64_t completed) const;
  // Returns the lines up to the first gap among them.
  IndexRange cut_at_gap(IndexRange lines) const;

  bool takes_partial_;
};

}  // namespace cuvis_cuda::impl
