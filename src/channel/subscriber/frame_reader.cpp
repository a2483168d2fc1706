#include "channel/subscriber/frame_reader.hpp"

#include "channel/protocol/frame_keys.hpp"
#include "channel/protocol/loans.hpp"
#include "memory/transfer/transfer.hpp"
#include "memory/wrap.hpp"

namespace cuvis_cuda::impl {

FrameReader::FrameReader(Buffer::Parts memory, FrameFormat format, ControlBlockView control_block,
                         uint32_t window, std::optional<CUstream> stream)
    : memory_(std::move(memory)),
      format_(std::move(format)),
      control_block_(control_block),
      window_lines_(window),
      window_(format_.has_lines() ? with_height(format_.cube(), window) : format_.cube()),
      cube_bytes_(format_.cube()->geometry().bytes()),
      stream_(stream) {
  if (!format_.has_lines() || memory_.size != memory_.storage->range().size) return;
  if (auto twice = map_twice(memory_.storage)) {
    memory_.storage = std::move(twice);
    is_mapped_twice_ = true;
  }
}

void FrameReader::open(Hold& hold, uint64_t count, Cursor::Reading& reading) {
  const uint64_t size = count * cube_bytes_;
  hold.info = reading.info;
  hold.offset = reading.offset;
  if (reading.key_bytes > 0) {
    hold.descriptions =
        describe_with_keys(format_, {control_block_.keys_at(reading.offset), reading.key_bytes});
  } else if (count != window_lines_) {
    hold.descriptions = {with_height(window_, count)};
  }
  if (reading.runs.empty() && !is_mapped_twice_ && !fits(reading.offset, size, memory_.size)) {
    reading.runs = {{reading.offset, count}};
  }
  if (!reading.runs.empty()) {
    hold.copy = copy_lines(reading.runs, count);
    hold.offset = 0;
    hold.info.user_data = hold.copy->labels.front().user_data;
  }
}

std::shared_ptr<Buffer> FrameReader::buffer_for(const Hold& hold,
                                                std::shared_ptr<Storage> storage) const {
  const FrameFormat::Description& cube = cube_of(hold);
  return make_slot_buffer(
      {std::move(storage), hold.offset, cube->geometry().bytes(), memory_.read_only, cube});
}

// It copies on a stream of its own, so that it waits for none of the caller's work.
std::unique_ptr<Hold::Copy> FrameReader::copy_lines(std::span<const Cursor::Run> runs,
                                                    uint64_t lines) {
  Device& device = memory_.storage->device();
  auto result = std::make_unique<Hold::Copy>();
  result->storage = storage_for_copied_slot(
      allocate_storage(device, lines * cube_bytes_, CUVIS_CUDA_IPC_BACKEND_AUTO));
  if (stream_) result->storage->bind_to(*stream_);

  const std::lock_guard lock(copying_);
  if (device.gpu() != nullptr && !copy_stream_)
    copy_stream_ = create_stream(device.gpu()->context());
  const StreamOrder order{copy_stream_ ? copy_stream_->get() : nullptr, false};
  try {
    Address target = result->storage->range().start;
    for (const Cursor::Run run : runs) {
      for (uint64_t offset = run.offset, left = run.lines * cube_bytes_; left > 0; offset = 0) {
        const uint64_t size = std::min(left, memory_.size - offset);
        copy({&device, target, size}, {&device, memory_.storage->range().start + offset, size},
             order);
        target += size;
        left -= size;
      }
      for (uint64_t line = 0; line < run.lines; ++line)
        result->labels.push_back(label_in_ring(run.offset, line));
    }
    if (device.gpu() != nullptr) synchronize(*device.gpu(), order.stream);
  } catch (...) {
    memory_.storage->fence_contexts();  // a copy may be under way
    result->storage->fence_contexts();
    throw;
  }
  const auto has_user_data = [](const LineLabel& label) { return label.user_size > 0; };
  result->user_data.reserve(
      static_cast<size_t>(std::ranges::count_if(result->labels, has_user_data)));
  for (LineLabel& label : result->labels) {
    if (has_user_data(label))
      label.user_data =
          std::memcpy(result->user_data.emplace_back().data(), label.user_data, label.user_size);
  }
  return result;
}

LineLabel FrameReader::label_in_ring(uint64_t offset, uint64_t line) const {
  const SlotMetadata& metadata =
      control_block_.metadata_at((offset + line * cube_bytes_) % memory_.size);
  return {metadata.timestamp_ns, metadata.published_ns,
          std::min<uint32_t>(metadata.user_size, CUVIS_CUDA_FRAME_MAX_USER_DATA),
          metadata.user_data.data()};
}

LineLabel FrameReader::label_of(const Hold& hold, uint64_t line) const {
  if (hold.copy) return hold.copy->labels[line];
  if (format_.has_lines()) return label_in_ring(hold.offset, line);
  return {hold.info.timestamp_ns, hold.info.published_ns, hold.info.user_size, hold.info.user_data};
}

std::vector<KeyedImage> FrameReader::images_of(const Hold& hold, const Buffer& frame) const {
  if (format_.has_lines()) return images_in_slot(frame, hold.offset, format_, {&cube_of(hold), 1});
  return images_in_slot(frame, hold.offset, format_, hold.descriptions);
}

}  // namespace cuvis_cuda::impl
