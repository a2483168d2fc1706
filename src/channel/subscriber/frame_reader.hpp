#pragma once

#include <mutex>

#include "channel/subscriber/copy_on_write.hpp"
#include "channel/subscriber/cursor.hpp"
#include "channel/subscriber/holds.hpp"

namespace cuvis_cuda::impl {

// A channel's slots as a subscriber maps them. It turns the frames that are held into images, and
// reads what they carry. It is thread-safe.
class FrameReader : Immovable {
 public:
  FrameReader(Buffer::Parts memory, FrameFormat format, ControlBlockView control_block,
              uint32_t window, std::optional<CUstream> stream);

  const std::shared_ptr<Storage>& slots() const { return memory_.storage; }

  // Fills in a hold that the caller alone has. A window whose lines are not contiguous here is
  // copied, which is waited for.
  void open(Hold& hold, uint64_t count, Cursor::Reading& reading);
  // Returns the hold's cube or window, in that Storage.
  std::shared_ptr<Buffer> buffer_for(const Hold& hold, std::shared_ptr<Storage> storage) const;

  std::vector<KeyedImage> images_of(const Hold& hold, const Buffer& frame) const;
  uint64_t lines_in(const Hold& hold) const { return cube_of(hold)->geometry().height; }
  // The line must be in the hold's frame or window.
  LineLabel label_of(const Hold& hold, uint64_t line) const;
  bool is_whole_cube(const Hold& hold, const Buffer& part) const {
    return part.parts().offset == hold.offset && part.size() == cube_bytes_;
  }
  // Null for lines, whose windows seldom start at the same place twice.
  CopyOnWriteCache* mapping_cache() { return format_.has_lines() ? nullptr : &mapping_cache_; }

 private:
  const FrameFormat::Description& cube_of(const Hold& hold) const {
    return hold.descriptions.empty() ? window_ : hold.descriptions.front();
  }
  LineLabel label_in_ring(uint64_t offset, uint64_t line) const;
  std::unique_ptr<Hold::Copy> copy_lines(std::span<const Cursor::Run> runs, uint64_t lines);

  Buffer::Parts memory_;
  const FrameFormat format_;
  const ControlBlockView control_block_;
  const uint32_t window_lines_;
  const FrameFormat::Description window_;  // of a frame's cube, or of a whole window
  const uint64_t cube_bytes_;              // of a frame's cube, or of one line
  const std::optional<CUstream> stream_;
  bool is_mapped_twice_ = false;
  CopyOnWriteCache mapping_cache_;

  std::mutex copying_;
  std::optional<Stream> copy_stream_;
};

}  // namespace cuvis_cuda::impl
