#include "io/tiff/metadata/stack.hpp"

#include <algorithm>

#include "base/digits.hpp"
#include "base/error.hpp"
#include "geometry/geometry.hpp"
#include "geometry/keys/values.hpp"
#include "io/tiff/metadata/xml.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

uint64_t count_in(std::string_view text) {
  return parse_number<uint64_t>(envi::trimmed(text)).value_or(0);
}

// Returns the number of planes of a stack with these extents, of which only one may exceed 1.
uint64_t planes_of(std::vector<uint64_t> extents, const char* dialect) {
  std::erase_if(extents, [](uint64_t extent) { return extent <= 1; });
  if (extents.size() <= 1) return extents.empty() ? 1 : extents[0];
  fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
       "its {} description has {} x {} planes, and so more axes than a cube's three; save each "
       "slice or time point in a file of its own",
       dialect, extents[0], extents[1]);
}

// Lines of "key=value".
Stack parse_imagej(std::string_view description) {
  const auto count = [&](std::string_view key) -> uint64_t {
    const size_t start = description.find(format_text("\n{}=", key));
    if (start == envi::kNotFound) return 0;
    const std::string_view rest = description.substr(start + key.size() + 2);
    return count_in(rest.substr(0, rest.find('\n')));
  };
  const uint64_t planes =
      planes_of({count("channels"), count("slices"), count("frames")}, "ImageJ");
  return {.dialect = "ImageJ", .planes = std::max(planes, count("images")), .may_lack_pages = true};
}

// Returns the value of a key of a JSON object, if it is a word, a string or a flat list.
std::string_view json_value(std::string_view json, std::string_view key) {
  const size_t start = json.find(format_text("\"{}\":", key));
  if (start == envi::kNotFound) return "";
  const std::string_view rest = envi::trimmed(json.substr(start + key.size() + 3));
  return rest.substr(0, rest.starts_with('[') ? rest.find(']') : rest.find_first_of(",}"));
}

// JSON with the array's shape, and any keys of the user's.
Stack parse_tifffile(std::string_view json, uint64_t samples) {
  constexpr size_t kMaxShapeBytes = 256;
  Stack stack{.dialect = "tifffile",
              .may_lack_pages = json_value(json, "truncated") == "true",
              .axes = std::string(envi::bare_value(json_value(json, "axes")))};
  for (const std::string& extent : words_in(json_value(json, "shape").substr(0, kMaxShapeBytes)))
    stack.shape.push_back(count_in(extent));
  // The last axes are those of one page, which may end in its one sample.
  std::vector<uint64_t> extents = stack.shape;
  while (extents.size() > 3 && extents.back() == 1) extents.pop_back();
  extents.resize(extents.size() - std::min<size_t>(extents.size(), samples > 1 ? 3 : 2));
  const uint64_t planes = planes_of(extents, stack.dialect);
  if (stack.may_lack_pages) stack.planes = planes;
  for (const char* key : {"wavelength", "wavelengths"}) {
    const std::string_view list = json_value(json, key);
    if (list.starts_with('[')) stack.wavelengths = format_text("{{{}}}", list.substr(1));
  }
  return stack;
}

// Collects what OME-XML says of its image.
class OmeParser {
 public:
  Stack parse(std::string_view xml, uint64_t samples) && {
    for_each_element(xml, [&](const XmlElement& element) { visit(element); });
    // The channels of one page count among SizeC.
    const uint64_t planes = planes_of({channels_ / samples, slices_, times_}, "OME");
    Stack stack{.dialect = "OME", .planes = planes, .band_names = std::move(names_)};
    if (std::ranges::count(wavelengths_, "") == 0 && !wavelengths_.empty())
      stack.wavelengths = as_list(wavelengths_);
    if (planes != places_.size()) return stack;
    std::ranges::sort(places_);
    for (const auto& [plane, page] : places_) stack.page_of_plane.push_back(page);
    std::ranges::sort(places_, {}, &Place::second);
    // Anything but each page once, as with planes in other files, says nothing of the order.
    for (uint64_t page = 0; page < planes; ++page) {
      if (places_[page].second != page) stack.page_of_plane.clear();
    }
    return stack;
  }

 private:
  using Place = std::pair<uint64_t, uint64_t>;  // a plane, and its page

  void visit(const XmlElement& element) {
    const auto count = [&](std::string_view name) { return count_in(element.attribute(name)); };
    if (element.name == "Pixels") ++images_;
    if (images_ != 1 || std::max(names_.size(), places_.size()) > kMaxBands) return;
    if (element.name == "Pixels") {
      channels_ = count("SizeC");
      slices_ = count("SizeZ");
      times_ = count("SizeT");
    } else if (element.name == "Channel") {
      names_.push_back(element.attribute("Name"));
      const std::string number = element.attribute("EmissionWavelength");
      const std::string unit = element.attribute("EmissionWavelengthUnit");
      wavelengths_.push_back(number.empty() ? "" : number + (unit.empty() ? "nm" : unit));
    } else if (element.name == "TiffData") {
      places_.emplace_back(count("FirstC") + count("FirstZ") + count("FirstT"), count("IFD"));
    }
  }

  uint64_t images_ = 0;
  uint64_t channels_ = 0;
  uint64_t slices_ = 0;
  uint64_t times_ = 0;
  Items names_;
  Items wavelengths_;
  std::vector<Place> places_;
};

uint32_t unsigned_in(std::string_view bytes, bool is_big_endian) {
  uint32_t number = 0;
  for (size_t at = 0; at < bytes.size(); ++at)
    number = number << 8U | static_cast<uint8_t>(bytes[is_big_endian ? at : bytes.size() - 1 - at]);
  return number;
}

// A label's further lines hold whole headers of the slices' former files.
std::string first_line_of_utf16(std::string_view bytes, bool is_big_endian) {
  std::string line;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    const uint32_t unit = unsigned_in(bytes.substr(0, 2), is_big_endian);
    if (unit == '\n' || unit == 0) break;
    const bool is_surrogate = unit >= 0xD800 && unit < 0xE000;
    append_utf8(line, is_surrogate ? 0xFFFD : unit);
  }
  return line;
}

}  // namespace

Stack parse_stack(std::string_view description, uint64_t samples) {
  description = envi::trimmed(description);
  if (description.starts_with("ImageJ=")) return parse_imagej(description);
  if (description.starts_with('{') && json_value(description, "shape").starts_with('['))
    return parse_tifffile(description, samples);
  if (description.starts_with('<') && description.ends_with("OME>"))
    return OmeParser().parse(description, samples);
  return {};
}

// The first entry lists the kinds of the others, each with their count.
Items parse_imagej_labels(std::string_view bytes, const std::vector<uint64_t>& sizes) {
  const bool is_big_endian = bytes.starts_with("IJIJ");
  if (sizes.empty() || sizes[0] < 4 || (!is_big_endian && !bytes.starts_with("JIJI"))) return {};
  std::string_view kinds = bytes.substr(0, sizes[0]).substr(4);
  bytes.remove_prefix(kinds.size() + 4);
  Items labels;
  for (size_t entry = 1; kinds.size() >= 8; kinds.remove_prefix(8)) {
    const bool are_labels = kinds.starts_with(is_big_endian ? "labl" : "lbal");
    const size_t end = entry + unsigned_in(kinds.substr(4, 4), is_big_endian);
    for (; entry < std::min(end, sizes.size()); ++entry) {
      const std::string_view value = bytes.substr(0, sizes[entry]);
      bytes.remove_prefix(value.size());
      if (are_labels) labels.push_back(first_line_of_utf16(value, is_big_endian));
    }
  }
  return labels;
}

}  // namespace cuvis_cuda::impl::tiff
