#include "io/tiff/directory.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "geometry/geometry.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr uint64_t kMaxFields = 4096;
constexpr uint64_t kLeastReadAhead = kKiB;
constexpr uint64_t kMostReadAhead = 32 * kKiB;

// The bytes of one value, by field type; 0 if the type is unknown.
uint64_t value_bytes_of(uint16_t type) {
  constexpr auto kBytes =
      std::to_array<uint8_t>({0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8});
  return type < kBytes.size() ? kBytes[type] : 0;
}

bool is_whole_number(uint16_t type) {
  constexpr auto kTypes = std::to_array<uint16_t>({1, kShort, kLong, 6, 8, 9, 13, kLong8, 17, 18});
  return std::ranges::find(kTypes, type) != kTypes.end();
}

}  // namespace

void require_within(const InputFile& file, uint64_t offset, uint64_t size, std::string_view what) {
  if (fits(offset, size, file.size())) return;
  fail(CUVIS_CUDA_ERROR_DAMAGED,
       "{} holds {} bytes, but has {} of {} bytes at byte {}; the file is cut short", file.name(),
       grouped(file.size()), what, grouped(size), grouped(offset));
}

const Directory::Field* Directory::find(Tag tag) const {
  const auto field = std::ranges::find(fields_, tag, &Field::tag);
  return field == fields_.end() ? nullptr : &*field;
}

std::string_view Directory::values_of(const Field& field, uint64_t count) const {
  const uint64_t size = field.value_bytes;
  const char* in_field = field.values_or_offset.data();
  if (field.count <= chain_->offset_bytes() / size) return {in_field, count * size};
  return chain_->read(chain_->number_in({in_field, chain_->offset_bytes()}), count * size);
}

std::string_view Directory::all_values_of(const Field& field) const {
  if (field.count > kMaxTagBytes / field.value_bytes) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{}: tag {} is past the limit of {} bytes", chain_->file().name(),
         field.tag, grouped(kMaxTagBytes));
  }
  return values_of(field, field.count);
}

void Directory::require_whole_numbers(const Field& field) const {
  if (!is_whole_number(field.type)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: tag {} has the type {}, and must hold whole numbers",
         chain_->file().name(), field.tag, field.type);
  }
}

uint64_t Directory::count(Tag tag) const {
  const Field* field = find(tag);
  return field == nullptr ? 0 : field->count;
}

uint64_t Directory::number(Tag tag, uint64_t if_absent) const {
  const Field* field = find(tag);
  if (field == nullptr) return if_absent;
  require_whole_numbers(*field);
  return chain_->number_in(values_of(*field, 1));
}

void Directory::append_numbers(Tag tag, uint64_t most, std::vector<uint64_t>& to) const {
  const Field* field = find(tag);
  if (field == nullptr) return;
  require_whole_numbers(*field);
  const uint64_t count = std::min(most, field->count);
  std::string_view values = values_of(*field, count);
  to.resize(to.size() + count);
  const uint64_t size = field->value_bytes;
  for (uint64_t& number : std::span(to).last(count)) {
    number = chain_->number_in(values.substr(0, size));
    values.remove_prefix(size);
  }
}

std::vector<uint64_t> Directory::numbers(Tag tag, uint64_t most) const {
  std::vector<uint64_t> values;
  append_numbers(tag, most, values);
  return values;
}

std::vector<double> Directory::reals(Tag tag) const {
  const Field* field = find(tag);
  if (field == nullptr || (field->type != kDouble && field->type != kFloat)) return {};
  const uint64_t size = field->value_bytes;
  const std::string_view values = all_values_of(*field);
  std::vector<double> reals;
  for (uint64_t at = 0; at < values.size(); at += size) {
    const uint64_t bits = chain_->number_in(values.substr(at, size));
    reals.push_back(field->type == kDouble ? read_as<double>(&bits) : read_as<float>(&bits));
  }
  return reals;
}

std::string Directory::bytes(Tag tag) const {
  const Field* field = find(tag);
  return field == nullptr ? "" : std::string(all_values_of(*field));
}

std::string Directory::text(Tag tag) const {
  std::string all = bytes(tag);
  all.resize(std::min(all.find('\0'), all.size()));
  return all;
}

DirectoryChain::DirectoryChain(const InputFile& file) : file_(file) {
  const std::string_view start = read(0, std::min<uint64_t>(file.size(), 4));
  is_big_endian_ = start.starts_with("MM");
  const uint64_t version = start.size() < 4 ? 0 : number_in(start.substr(2));
  if ((!is_big_endian_ && !start.starts_with("II")) ||
      (version != kClassicVersion && version != kBigTiffVersion)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{} is {}", file.name(),
         start.empty() ? "empty" : "not a TIFF file, which starts with II* or MM");
  }
  if (version == kBigTiffVersion) offset_bytes_ = 8;
  next_ = number_in(read(offset_bytes_, offset_bytes_));
}

std::optional<Directory> DirectoryChain::next() {
  if (next_ == 0) return std::nullopt;
  const uint64_t count_bytes = offset_bytes_ == 8 ? 8 : 2;
  const uint64_t field_bytes = 4 + 2 * offset_bytes_;
  const uint64_t count = number_in(read(next_, count_bytes));
  if (count > kMaxFields) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: the page at byte {} claims {} tags", file_.name(),
         grouped(next_), grouped(count));
  }
  const std::string_view fields = read(next_ + count_bytes, count * field_bytes + offset_bytes_);
  visited_bytes_ += fields.size();
  if (next_ == milestone_ || visited_bytes_ > file_.size()) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: its list of pages runs in a loop", file_.name());
  }
  if (std::has_single_bit(++visited_)) milestone_ = next_;
  if (visited_ > kMaxBands) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} is past the limit of {} pages", file_.name(),
         grouped(kMaxBands));
  }

  Directory directory;
  directory.chain_ = this;
  directory.offset_ = next_;
  directory.fields_.reserve(count);
  for (uint64_t index = 0; index < count; ++index) {
    const std::string_view bytes = fields.substr(index * field_bytes, field_bytes);
    const auto type = static_cast<uint16_t>(number_in(bytes.substr(2, 2)));
    Directory::Field field{static_cast<uint16_t>(number_in(bytes.substr(0, 2))),
                           type,
                           value_bytes_of(type),
                           number_in(bytes.substr(4, offset_bytes_)),
                           {}};
    bytes.copy(field.values_or_offset.data(), offset_bytes_, 4 + offset_bytes_);
    if (field.count > 0 && field.value_bytes > 0) directory.fields_.push_back(field);
  }
  next_ = number_in(fields.substr(count * field_bytes));
  return directory;
}

// Reads further ahead while the reads follow each other, as where all directories lie together.
std::string_view DirectoryChain::read(uint64_t offset, uint64_t size) {
  if (offset < buffer_offset_ || !fits(offset - buffer_offset_, size, buffer_.size())) {
    require_within(file_, offset, size, "a list of tags or values");
    const bool follows = offset - buffer_offset_ <= buffer_.size() + kLeastReadAhead;
    const uint64_t ahead =
        std::clamp(follows ? 4 * buffer_.size() : 0, kLeastReadAhead, kMostReadAhead);
    buffer_.resize(std::min(std::max(size, ahead), file_.size() - offset));
    buffer_offset_ = offset;
    file_.read(offset, std::as_writable_bytes(std::span(buffer_)));
  }
  return std::string_view(buffer_).substr(offset - buffer_offset_, size);
}

// The number has 1, 2, 4 or 8 bytes.
uint64_t DirectoryChain::number_in(std::string_view bytes) const {
  const auto read_unsigned = [&](auto bits) {
    bits = read_as<decltype(bits)>(&bytes.front());
    return is_big_endian_ ? __builtin_bswap64(bits) >> (64 - 8 * sizeof bits) : uint64_t{bits};
  };
  if (bytes.size() == 2) return read_unsigned(uint16_t{});
  if (bytes.size() == 4) return read_unsigned(uint32_t{});
  return bytes.size() == 8 ? read_unsigned(uint64_t{}) : read_unsigned(uint8_t{});
}

}  // namespace cuvis_cuda::impl::tiff
