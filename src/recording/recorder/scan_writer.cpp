#include "recording/recorder/scan_writer.hpp"

#include <algorithm>

#include "base/scope_exit.hpp"
#include "image/header_keys.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"
#include "memory/transfer/transfer.hpp"
#include "recording/recorded_keys.hpp"

namespace cuvis_cuda::impl {
namespace {

// A batch is small enough to stay in the CPU's cache, and for a kill to lose little.
constexpr uint64_t kBatchBytes = 256 * kKiB;
constexpr uint64_t kMaxBatchLines = 256;

}  // namespace

ScanWriter::ScanWriter(RecordingFolder& folder, const std::string& channel, const Buffer& line,
                       Listener listener)
    : listener_(std::move(listener)),
      gpu_(line.device().gpu()),
      line_bytes_(line.size()),
      batch_lines_(std::clamp<uint64_t>(kBatchBytes / line_bytes_, 1, kMaxBatchLines)) {
  const uint64_t batch_bytes = batch_lines_ * line_bytes_;
  for (Batch* batch : {&filling_, &full_}) {
    batch->memory = make_buffer(
        {.storage = allocate_pinned_storage(line.device(), batch_bytes), .size = batch_bytes});
  }
  if (gpu_ != nullptr) stream_ = create_stream(gpu_->context());

  auto stored = with_frame_keys(description_of(line), frame_keys_for(channel, {}));
  if (const Geometry narrow = stored->geometry(); narrow.format == CUVIS_CUDA_FORMAT_FLOAT16) {
    Geometry wide = narrow;
    wide.format = CUVIS_CUDA_FORMAT_FLOAT32;
    Device& host = device_at(CUVIS_CUDA_DEVICE_HOST);
    widening_.emplace(host, narrow, Selection(narrow), wide, Arithmetic{});
    widened_ = allocate_buffer(host, 2 * batch_bytes, CUVIS_CUDA_IPC_BACKEND_AUTO);
    stored = describe_part(*stored, Selection(wide), wide, true, no_data_key_when_widened(*stored));
  }
  files_ = std::make_unique<ScanFiles>(folder, *stored);
}

// After a failure a download may still be reading its slot and writing its batch.
ScanWriter::~ScanWriter() {
  if (!downloading_ || !stream_) return;
  const ContextGuard guard(gpu_->context_if_started(), std::nothrow);
  driver().cuStreamSynchronize.attempt(stream_->get());
}

void ScanWriter::add(std::shared_ptr<Buffer> line, Stamp stamp) {
  if (!stream_ && batch_lines_ == 1) {
    std::vector<Stamp> stamps{std::move(stamp)};
    write(line->start(), stamps);
    return;
  }
  await_download();
  if (filling_.stamps.size() == batch_lines_) std::swap(filling_, full_);
  const Region target =
      filling_.memory->writable(filling_.stamps.size() * line_bytes_, line_bytes_);
  if (stream_) {
    downloading_ = std::move(line);
    copy(target, downloading_->whole(), on_stream(stream_->get()));
  } else {
    std::memcpy(pointer_to(target.start), pointer_to(line->start()), line_bytes_);
  }
  filling_.stamps.push_back(std::move(stamp));
  write(full_.memory->start(), full_.stamps);
}

void ScanWriter::write_all() {
  await_download();
  write(filling_.memory->start(), filling_.stamps);
}

// No GPU work uses the line afterwards, so it is given back without a fence.
void ScanWriter::await_download() {
  if (downloading_ && stream_) synchronize(*gpu_, stream_->get());
  downloading_.reset();
}

void ScanWriter::write(Address lines, std::vector<Stamp>& stamps) {
  if (stamps.empty()) return;
  uint64_t bytes = stamps.size() * line_bytes_;
  if (widening_) {
    for (uint64_t offset = 0; offset < bytes; offset += line_bytes_) {
      widening_->run(lines + offset, widened_->start() + 2 * offset, nullptr, {}, {});
    }
    lines = widened_->start();
    bytes *= 2;
  }
  const uint64_t before = files_->lines();
  const ScopeExit report([&] {
    listener_(files_->header_path(), std::span(stamps).first(files_->lines() - before));
    stamps.clear();
  });
  files_->append({pointer_to(lines), bytes}, stamps);
}

}  // namespace cuvis_cuda::impl
