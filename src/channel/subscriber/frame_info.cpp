#include "channel/subscriber/frame_info.hpp"

#include "channel/subscriber/subscription.hpp"

namespace cuvis_cuda::impl {
namespace {

Subscription::Received received(const Buffer& frame) {
  const auto found = Subscription::find(frame);
  if (!found)
    fail(CUVIS_CUDA_ERROR_NOT_FOUND, "the buffer is not a frame that this process has received");
  return *found;
}

}  // namespace

bool is_window(const Buffer& buffer) {
  const auto found = Subscription::find(buffer);
  return found && found->hold.info.is_window != 0;
}

cuvis_cuda_frame_info_t frame_info_of(const Buffer& frame) { return received(frame).hold.info; }

cuvis_cuda_frame_info_t line_info_of(const Buffer& frame, uint64_t line) {
  const auto [reader, hold] = received(frame);
  if (line >= reader.lines_in(hold)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "there is no line {}: the frame has {}", grouped(line),
         grouped(reader.lines_in(hold)));
  }
  cuvis_cuda_frame_info_t info = hold.info;
  if (info.is_window == 0 || line == 0) return info;
  const LineLabel label = reader.label_of(hold, line);
  info.sequence += line;
  info.missed = 0;
  info.timestamp_ns = label.timestamp_ns;
  info.published_ns = label.published_ns;
  info.user_data = label.user_data;
  info.user_size = label.user_size;
  return info;
}

void read_timestamps(const Buffer& frame, std::span<uint64_t> timestamps) {
  const auto [reader, hold] = received(frame);
  if (timestamps.size() > reader.lines_in(hold)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "there are no {} timestamps: the frame has {} lines",
         grouped(timestamps.size()), grouped(reader.lines_in(hold)));
  }
  for (uint64_t line = 0; line < timestamps.size(); ++line)
    timestamps[line] = reader.label_of(hold, line).timestamp_ns;
}

std::vector<KeyedImage> images_of_frame(const Buffer& frame) {
  const auto [reader, hold] = received(frame);
  return reader.images_of(hold, frame);
}

}  // namespace cuvis_cuda::impl
