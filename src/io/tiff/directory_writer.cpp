#include "io/tiff/directory_writer.hpp"

#include <algorithm>

#include "base/bytes.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

void append_number(std::string& to, uint64_t number, uint64_t size) {
  to += bytes_of(number).substr(0, size);
}

}  // namespace

void DirectoryWriter::set_numbers(Tag tag, std::span<const uint64_t> numbers) {
  if (numbers.empty()) return;
  const uint64_t largest = std::ranges::max(numbers);
  auto [type, size] = std::pair(kShort, sizeof(uint16_t));
  if (largest > UINT16_MAX) std::tie(type, size) = std::pair(kLong, sizeof(uint32_t));
  if (largest > UINT32_MAX) std::tie(type, size) = std::pair(kLong8, sizeof(uint64_t));
  Values& values = tags_[tag] = {type, numbers.size(), ""};
  for (const uint64_t number : numbers) append_number(values.bytes, number, size);
}

void DirectoryWriter::set_reals(Tag tag, std::span<const double> reals) {
  if (reals.empty()) return;
  Values& values = tags_[tag] = {kDouble, reals.size(), ""};
  for (const double real : reals) values.bytes += bytes_of(real);
}

void DirectoryWriter::set_text(Tag tag, const std::string& text) {
  if (!text.empty()) tags_[tag] = {kAscii, text.size() + 1, text + '\0'};
}

DirectoryWriter::Formatted DirectoryWriter::format(uint64_t offset) const {
  Formatted classic = format(offset, 4);
  return offset + classic.directory.size() <= UINT32_MAX ? std::move(classic) : format(offset, 8);
}

DirectoryWriter::Formatted DirectoryWriter::format(uint64_t offset, uint64_t offset_bytes) const {
  const bool is_big = offset_bytes == 8;
  std::string header = "II";
  append_number(header, is_big ? kBigTiffVersion : kClassicVersion, 2);
  if (is_big) append_number(header, offset_bytes, 4);
  append_number(header, offset, offset_bytes);

  std::string fields;
  append_number(fields, tags_.size(), is_big ? 8 : 2);
  const uint64_t fields_size =
      round_up(fields.size() + tags_.size() * (4 + 2 * offset_bytes) + offset_bytes, 8);
  std::string long_values;
  for (const auto& [tag, values] : tags_) {
    append_number(fields, tag, 2);
    append_number(fields, values.type, 2);
    append_number(fields, values.count, offset_bytes);
    if (values.bytes.size() <= offset_bytes) {
      fields.append(values.bytes).append(offset_bytes - values.bytes.size(), '\0');
    } else {
      append_number(fields, offset + fields_size + long_values.size(), offset_bytes);
      long_values += values.bytes;
      long_values.resize(round_up(long_values.size(), 2));
    }
  }
  fields.resize(fields_size);  // the zeros say that no page follows
  return {header, fields + long_values};
}

}  // namespace cuvis_cuda::impl::tiff
