#include "io/tiff/handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "base/error.hpp"
#include "base/log.hpp"

namespace cuvis_cuda::impl::tiff {

// No exception may pass through libtiff, so each callback keeps its own for fail_with_reason().
int64_t Handle::read(void* self, void* bytes, int64_t size) {
  Handle& handle = *static_cast<Handle*>(self);
  const auto& [start, rest] = handle.contents_;
  const uint64_t end = Handle::size(self);
  const uint64_t offset = std::min(handle.position_, end);
  const uint64_t count = std::min(static_cast<uint64_t>(size), end - offset);
  try {
    if (rest != nullptr) rest->read(offset, {static_cast<std::byte*>(bytes), count});
  } catch (...) {
    handle.callback_failure_ = std::current_exception();
    return 0;
  }
  if (offset < start.size()) start.copy(static_cast<char*>(bytes), count, offset);
  handle.position_ += count;
  return static_cast<int64_t>(count);
}

int64_t Handle::write(void* self, void* bytes, int64_t size) {
  Handle& handle = *static_cast<Handle*>(self);
  std::string& contents = handle.contents_.start;
  const auto count = static_cast<uint64_t>(size);
  try {
    contents.resize(std::max(contents.size(), handle.position_));
    contents.replace(handle.position_, count, static_cast<const char*>(bytes), count);
  } catch (...) {
    handle.callback_failure_ = std::current_exception();
    return 0;
  }
  handle.position_ += count;
  return size;
}

uint64_t Handle::seek(void* self, uint64_t offset, int whence) {
  uint64_t& position = static_cast<Handle*>(self)->position_;
  if (whence == SEEK_SET) position = 0;
  if (whence == SEEK_END) position = size(self);
  return position += offset;
}

uint64_t Handle::size(void* self) {
  const auto& [start, rest] = static_cast<Handle*>(self)->contents_;
  return rest == nullptr ? start.size() : rest->size();
}

// While it opens a file, libtiff warns of each tag that it does not know, such as GeoTIFF's.
template <bool kIsError>
int Handle::report(Libtiff::Tiff* /*tiff*/, void* self, const char* /*module*/, const char* format,
                   va_list arguments) {
  Handle& handle = *static_cast<Handle*>(self);
  std::array<char, 512> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  try {
    if (!kIsError) {
      const auto log = handle.tiff_ == nullptr ? log_info : log_warning;
      if (!handle.is_trying_) log(format_text("{}: libtiff: {}", handle.name_, text.data()));
    } else if (handle.reason_.empty()) {
      handle.reason_ = text.data();
    }
  } catch (...) {
    handle.callback_failure_ = std::current_exception();
  }
  return 1;  // keeps the message from the process-wide handlers
}

Handle::Handle(Contents contents, std::string name, uint64_t max_allocation)
    : calls_(libtiff()), contents_(std::move(contents)), name_(std::move(name)) {
  // m: never map. c: leave strips as they are. O: read the blocks' offsets on demand.
  const char* mode = contents_.start.empty() ? "wl" : "rmcO";
  const Libtiff::Close close = [](void* /*self*/) { return 0; };
  if (calls_.open_with_options == nullptr) {
    tiff_ =
        calls_.open(name_.c_str(), mode, this, read, write, seek, close, size, nullptr, nullptr);
  } else {
    const std::unique_ptr<Libtiff::Options, void (*)(Libtiff::Options*)> options(
        calls_.new_options(), calls_.free_options);
    if (!options) throw std::bad_alloc();
    calls_.limit_allocations(options.get(), static_cast<int64_t>(max_allocation));
    calls_.set_error_handler(options.get(), report<true>, this);
    calls_.set_warning_handler(options.get(), report<false>, this);
    tiff_ = calls_.open_with_options(name_.c_str(), mode, this, read, write, seek, close, size,
                                     nullptr, nullptr, options.get());
  }
  if (tiff_ == nullptr) fail_with_reason("a page cannot be opened");
}

Handle::~Handle() { calls_.cleanup(tiff_); }

void Handle::set(uint32_t tag, uint64_t value) {
  if (calls_.set_field(tiff_, tag, static_cast<uint32_t>(value)) == 0)
    fail_with_reason(format_text("tag {} cannot be set", tag));
}

bool Handle::decode(std::span<std::byte> stored, std::span<std::byte> to) {
  reason_.clear();
  return calls_.decode(tiff_, 0, stored.data(), std::ssize(stored), to.data(), std::ssize(to)) != 0;
}

bool Handle::try_to_decode(std::span<std::byte> stored, std::span<std::byte> to) {
  is_trying_ = true;
  const bool has_worked = decode(stored, to);
  is_trying_ = false;
  return has_worked;
}

bool Handle::read_block(bool is_tile, uint64_t block, std::span<std::byte> to) {
  reason_.clear();
  const auto call = is_tile ? calls_.read_tile : calls_.read_strip;
  return call(tiff_, static_cast<uint32_t>(block), to.data(), std::ssize(to)) == std::ssize(to) &&
         reason_.empty();
}

std::string Handle::encode(std::span<std::byte> rows) {
  const uint64_t header_bytes = contents_.start.size();
  if (calls_.write_strip(tiff_, 0, rows.data(), std::ssize(rows)) != std::ssize(rows))
    fail_with_reason("a strip cannot be compressed");
  return contents_.start.substr(header_bytes);
}

void Handle::fail_with_reason(std::string_view what) const {
  if (callback_failure_) std::rethrow_exception(callback_failure_);
  if (reason_.empty()) fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: {}", name_, what);
  log_info(format_text("{}: libtiff: {}", name_, reason_));
  fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: {}; libtiff says: {}", name_, what, printable(reason_));
}

}  // namespace cuvis_cuda::impl::tiff
