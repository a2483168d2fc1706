#include "io/envi/growing_scan.hpp"

#include <unistd.h>

#include <cstdio>

#include "io/envi/header_writer.hpp"
#include "os/folder.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

constexpr std::string_view kCountOfOne = "lines = 1\n";

std::string final_count(uint64_t lines) { return format_text("lines = {}\n", lines); }

// The count and the note after it always have the same length together, so one write within the
// header's first page changes the count. A kill cannot tear that, and it needs no free space.
std::string growing_count(uint64_t lines) {
  std::string text = final_count(lines) + format_notes({.is_growing = true});
  const size_t spare_digits = final_count(kMaxImageSide).size() - final_count(lines).size();
  return text.insert(text.size() - 1, spare_digits, ' ');
}

}  // namespace

std::string GrowingScan::header_for(const ImageDescription& description) {
  Geometry line = description.geometry();
  line.height = 1;
  return format_header(
      {line, description.wavelengths(), description.metadata(), description.comments()},
      {.data_extension = ".raw"});
}

GrowingScan::GrowingScan(const std::string& stem, const ImageDescription& description,
                         uint64_t lines)
    : header_path_(stem + ".hdr"),
      line_bytes_(description.geometry().strides().line),
      lines_(lines) {
  const std::string header = header_for(description);
  before_count_ = header.substr(0, header.find(kCountOfOne));
  after_count_ = header.substr(before_count_.size() + kCountOfOne.size());
  if (lines == 0) {
    data_ = std::make_unique<GrowingFile>(stem + ".raw");
  } else {
    replace_header(growing_count(lines), true);
    data_ = std::make_unique<GrowingFile>(stem + ".raw", lines * line_bytes_);
  }
}

void GrowingScan::append(std::span<const std::byte> lines) {
  try {
    data_->append(lines);
  } catch (const Error&) {
    count_whole_lines();
    throw;
  }
  count_whole_lines();
}

void GrowingScan::count_whole_lines() {
  const uint64_t whole = data_->size() / line_bytes_;
  if (whole == lines_) return;
  const std::string count = growing_count(whole);
  if (header_) {
    header_->overwrite(before_count_.size(), std::as_bytes(std::span(count)));
  } else {
    replace_header(count, false);
  }
  lines_ = whole;
}

void GrowingScan::finish() {
  data_->truncate(lines_ * line_bytes_);
  data_->flush();
  header_->flush();
  try {
    replace_header(final_count(lines_), true);
  } catch (const Error& error) {
    // On a full disk the note stays, which does no harm.
    if (error.kind() != CUVIS_CUDA_ERROR_SYSTEM) throw;
  }
}

// The header is written under another name, so that no one ever sees a part of it.
void GrowingScan::replace_header(const std::string& count, bool is_durable) {
  const std::string hidden =
      format_text("{}.{}.new", folder_of(header_path_), file_name(header_path_));
  unlink(hidden.c_str());  // a killed recorder's
  try {
    auto header = std::make_unique<GrowingFile>(hidden);
    const std::string text = before_count_ + count + after_count_;
    header->append(std::as_bytes(std::span(text)));
    if (is_durable) header->flush();
    if (rename(hidden.c_str(), header_path_.c_str()) != 0) {
      fail_system("cannot create {}", header_path_);
    }
    header_ = std::move(header);
  } catch (...) {
    unlink(hidden.c_str());
    throw;
  }
}

}  // namespace cuvis_cuda::impl::envi
