#pragma once

#include "channel/publisher/line_writer.hpp"
#include "channel/publisher/sender.hpp"

namespace cuvis_cuda::impl {

// The Sender of a line channel. It finds room in the ring for each block of lines, and has a
// LineWriter put them there.
class LineSender : public Sender {
 public:
  // `line` describes a line as it is published, before the conversion, which may be null.
  LineSender(const ChannelSetup& setup, FrameFormat::Description line,
             std::shared_ptr<const Conversion> conversion);

  std::shared_ptr<ChannelState> state() const override { return ring_; }
  std::shared_ptr<Buffer> acquire(Deadline deadline) override;
  void publish(const Buffer& slot, const Options& options) override;
  void publish_from(const void* source, uint64_t size, Deadline deadline,
                    const Options& options) override;
  void publish_images(std::span<const KeyedImage> images, Deadline deadline,
                      const Options& options) override;
  bool has_failed() const override { return !failure().empty(); }
  void close() override;

 private:
  // A block of lines that is being published.
  struct Block {
    Region pixels;
    uint64_t lines;
    const Options& options;
    uint64_t& done;
    Deadline deadline;
  };

  // The message of the writer's failure, if it has one.
  std::string failure() const;
  void require_like_lines(const Buffer& image) const;
  void publish_block(const Region& pixels, Deadline deadline, const Options& options);
  void await_room(const Block& block, bool for_all_lines);
  void write_found_lines(Block& block);
  [[noreturn]] void fail_as_full(const Block& block, const char* cause) const;

  std::shared_ptr<LineRing> ring_;
  FrameFormat::Description line_;
  uint64_t line_bytes_;

  std::mutex publishing_;
  std::unique_ptr<LineWriter> writer_;
  std::vector<uint64_t> positions_;
};

}  // namespace cuvis_cuda::impl
