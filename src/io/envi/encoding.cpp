#include "io/envi/encoding.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "geometry/keys/names.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// A value of ENVI's `data type` key, and the format that it stands for.
struct DataType {
  uint64_t code;
  int32_t format;
};
constexpr std::array<DataType, 7> kDataTypes{{{1, CUVIS_CUDA_FORMAT_UINT8},
                                              {2, CUVIS_CUDA_FORMAT_INT16},
                                              {3, CUVIS_CUDA_FORMAT_INT32},
                                              {4, CUVIS_CUDA_FORMAT_FLOAT32},
                                              {5, CUVIS_CUDA_FORMAT_FLOAT64},
                                              {12, CUVIS_CUDA_FORMAT_UINT16},
                                              {13, CUVIS_CUDA_FORMAT_UINT32}}};

// Parses the value of one header entry as one of several types. Errors name the file and the line.
class ValueParser {
 public:
  ValueParser(const Header& header, const Entry& entry) : header_(header), entry_(entry) {}

  uint64_t whole_number() const {
    constexpr uint64_t kMaxExact = (uint64_t{1} << 53) - 1;  // exact in a double
    const auto number = parse_number(bare_value(entry_.value));
    if (!number || *number < 0 || *number != std::floor(*number)) {
      refuse(CUVIS_CUDA_ERROR_DAMAGED, "it must be a whole number, in digits alone");
    }
    if (*number > static_cast<double>(kMaxExact)) {
      refuse(CUVIS_CUDA_ERROR_LIMIT, "that is past the limit");
    }
    return static_cast<uint64_t>(*number);
  }

  uint64_t extent() const {
    const uint64_t number = whole_number();
    if (number == 0) refuse(CUVIS_CUDA_ERROR_DAMAGED, "it must be at least 1");
    return number;
  }

  int32_t format() const {
    const uint64_t code = whole_number();
    const auto* type = std::ranges::find(kDataTypes, code, &DataType::code);
    if (type != kDataTypes.end()) return type->format;
    if (code == 6 || code == 9 || code == 14 || code == 15) {
      refuse(CUVIS_CUDA_ERROR_UNSUPPORTED,
             format_text("{} data is not supported; convert the cube to float32 or float64",
                         code < 14 ? "complex" : "64-bit integer"));
    }
    refuse(CUVIS_CUDA_ERROR_DAMAGED, "it must be 1, 2, 3, 4, 5, 12 or 13");
  }

  int32_t layout() const {
    for (const auto known : {CUVIS_CUDA_LAYOUT_BIP, CUVIS_CUDA_LAYOUT_BIL, CUVIS_CUDA_LAYOUT_BSQ}) {
      if (word() == layout_name(known)) return known;
    }
    refuse(CUVIS_CUDA_ERROR_DAMAGED, "it must be bsq, bil or bip");
  }

  bool is_big_endian() const {
    const auto number = parse_number(bare_value(entry_.value));
    if (number != 0.0 && number != 1.0) {
      refuse(CUVIS_CUDA_ERROR_DAMAGED, "it must be 0 for little-endian or 1 for big-endian");
    }
    return number == 1.0;
  }

  void refuse_if_unsupported() const {
    if (entry_.key == kFileTypeKey && names_tiff(entry_.value)) {
      refuse(CUVIS_CUDA_ERROR_UNSUPPORTED,
             "the data is in another format; name the TIFF file instead, which is read with this "
             "header's keys");
    }
    if (entry_.key == kFileTypeKey && names_other_format(entry_.value)) {
      refuse(CUVIS_CUDA_ERROR_UNSUPPORTED,
             "the data is in another format; convert it with gdal_translate -of ENVI");
    }
    if (entry_.key == "file compression" && !is_all_zeros()) {
      refuse(CUVIS_CUDA_ERROR_UNSUPPORTED,
             "compressed data is not supported; unpack it with gunzip and remove this line");
    }
    if ((entry_.key == "major frame offsets" || entry_.key == "minor frame offsets") &&
        !is_all_zeros()) {
      refuse(CUVIS_CUDA_ERROR_UNSUPPORTED,
             "gaps between frames are not supported; save the cube without them");
    }
  }

  [[noreturn]] void refuse(ErrorKind kind, std::string_view reason) const {
    fail(kind, "{}: {} is {}; {}", header_.place(entry_), entry_.key, excerpt(entry_.value),
         reason);
  }

 private:
  std::string word() const { return ascii_lowercase(bare_value(entry_.value)); }

  bool is_all_zeros() const {
    std::string_view list = bare_value(entry_.value);
    for (auto item = take_word(list); !item.empty(); item = take_word(list)) {
      if (parse_number(item) != 0.0) return false;
    }
    return true;
  }

  const Header& header_;
  const Entry& entry_;
};

// Parses a key's value, or returns nullopt if the key is absent or empty. Throws if the key is
// repeated with another value, or stands on a line without "=".
template <class Value>
std::optional<Value> find(const Header& header, std::string_view key,
                          Value (ValueParser::*parse)() const) {
  std::optional<Value> found;
  const Entry* previous = nullptr;
  for (const Entry& entry : header.entries) {
    if (entry.key != key || bare_value(entry.value).empty()) continue;
    const ValueParser parser(header, entry);
    const Value value = (parser.*parse)();
    if (previous != nullptr && found != value) {
      parser.refuse(CUVIS_CUDA_ERROR_DAMAGED,
                    format_text("line {} says {}, so remove the wrong one", previous->line,
                                excerpt(previous->value)));
    }
    found = value;
    previous = &entry;
  }
  if (found) return found;
  for (const Entry& stray : header.stray_lines) {
    if (canonical_key(std::string_view(stray.key).substr(0, key.size())) == key) {
      fail(CUVIS_CUDA_ERROR_DAMAGED, R"({}: {} has no "="; write "{} = ...")", header.place(stray),
           excerpt(stray.value), key);
    }
  }
  return std::nullopt;
}

template <class Value>
Value require(const Header& header, std::string_view key, Value (ValueParser::*parse)() const) {
  const auto found = find(header, key, parse);
  if (!found) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, R"({} has no value for "{}"; add a line "{} = ...")",
         header.path, key, key);
  }
  return *found;
}

}  // namespace

bool Encoding::reads_like(const Encoding& other) const {
  const Geometry& theirs = other.geometry;
  return geometry.width == theirs.width && geometry.height == theirs.height &&
         geometry.bands == theirs.bands && geometry.format == theirs.format &&
         (geometry.layout == theirs.layout || geometry.bands == 1) && offset == other.offset &&
         (big_endian == other.big_endian || geometry.format == CUVIS_CUDA_FORMAT_UINT8);
}

Encoding read_encoding(const Header& header) {
  for (const Entry& entry : header.entries) ValueParser(header, entry).refuse_if_unsupported();
  Geometry geometry{.width = require(header, "samples", &ValueParser::extent),
                    .height = require(header, "lines", &ValueParser::extent),
                    .bands = require(header, "bands", &ValueParser::extent),
                    .format = require(header, "data type", &ValueParser::format)};
  // With one band the three layouts are the same.
  geometry.layout =
      geometry.bands > 1
          ? require(header, "interleave", &ValueParser::layout)
          : find(header, "interleave", &ValueParser::layout).value_or(geometry.layout);
  try {
    geometry.check();
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", header.path, error.what());
  }
  return {geometry, find(header, "header offset", &ValueParser::whole_number).value_or(0),
          find(header, "byte order", &ValueParser::is_big_endian).value_or(false)};
}

std::string format_encoding(const Geometry& geometry, std::string_view file_type) {
  return format_text(
      "samples = {}\nlines = {}\nbands = {}\nheader offset = 0\nfile type = {}\n"
      "data type = {}\ninterleave = {}\nbyte order = 0\n",
      geometry.width, geometry.height, geometry.bands, file_type,
      std::ranges::find(kDataTypes, geometry.format, &DataType::format)->code,
      layout_name(geometry.layout));
}

}  // namespace cuvis_cuda::impl::envi
