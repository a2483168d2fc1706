#include "io/tiff/metadata/geo_keys.hpp"

#include <algorithm>
#include <cmath>

#include "base/bytes.hpp"
#include "base/digits.hpp"
#include "base/error.hpp"
#include "geometry/keys/lists.hpp"
#include "geometry/keys/values.hpp"
#include "io/tiff/tags.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

// The directory's header, and then each key, take this many numbers.
constexpr size_t kNumbersPerKey = 4;
constexpr size_t kMaxGeoKeys = 256;

// Spells as %XX what has a meaning in a header or in a list.
std::string percent_escaped(std::string_view text) {
  std::string escaped;
  for (const char& letter : text) {
    const bool is_inside = &letter != &text.front() && &letter != &text.back();
    const bool is_plain =
        letter > ' ' && letter < 0x7F && std::string_view("%,;={}").find(letter) == envi::kNotFound;
    if (is_plain || (letter == ' ' && is_inside)) {
      escaped += letter;
    } else {
      escaped += '%' + to_hex(std::as_bytes(std::span(&letter, 1)));
    }
  }
  return escaped;
}

std::string percent_unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto byte =
        text.starts_with('%') && text.size() >= 3 ? from_hex(text.substr(1, 2)) : std::nullopt;
    plain += byte ? std::string_view(*byte) : text.substr(0, 1);
    text.remove_prefix(byte ? 3 : 1);
  }
  return plain;
}

}  // namespace

uint16_t code_of(const GeoKeys& keys, GeoKey key) {
  const auto entry = keys.find(key);
  const uint16_t* code = entry == keys.end() ? nullptr : std::get_if<uint16_t>(&entry->second);
  return code == nullptr ? 0 : *code;
}

GeoKeys parse_geo_keys(const GeoKeyTags& tags) {
  GeoKeys keys;
  const auto& [directory, reals, texts] = tags;
  if (directory.size() < kNumbersPerKey) return keys;
  const size_t count = std::min({directory[3], directory.size() / kNumbersPerKey - 1, kMaxGeoKeys});
  for (size_t index = 1; index <= count; ++index) {
    const auto entry = std::span(directory).subspan(index * kNumbersPerKey, kNumbersPerKey);
    const auto key = static_cast<uint16_t>(entry[0]);
    const auto [tag, size, start] = std::tuple(entry[1], entry[2], entry[3]);
    if (key == 0 || size > UINT16_MAX) continue;
    if (tag == 0) {
      keys[key] = static_cast<uint16_t>(start);
    } else if (tag == kGeoDoubleParams && size <= kMaxGeoKeys && fits(start, size, reals.size())) {
      const auto values = std::span(reals).subspan(start, size);
      if (std::ranges::all_of(values, [](double real) { return std::isfinite(real); }))
        keys[key] = std::vector(values.begin(), values.end());
    } else if (tag == kGeoAsciiParams && start < texts.size()) {
      std::string text = texts.substr(start, size);
      if (text.ends_with('|')) text.pop_back();
      keys[key] = std::move(text);
    }
  }
  return keys;
}

GeoKeyTags to_tags(const GeoKeys& keys) {
  GeoKeyTags tags;
  if (keys.empty()) return tags;
  tags.directory = {1, 1, 0, keys.size()};  // the version is 1.1.0
  const auto add = [&](uint64_t key, uint64_t tag, uint64_t size, uint64_t start) {
    if (std::max(size, start) > UINT16_MAX) {
      fail(CUVIS_CUDA_ERROR_LIMIT, "the coordinate system is past GeoTIFF's limit of {} bytes",
           grouped(UINT16_MAX));
    }
    tags.directory.insert(tags.directory.end(), {key, tag, size, start});
  };
  for (const auto& [key, value] : keys) {
    if (const auto* code = std::get_if<uint16_t>(&value)) {
      add(key, 0, 1, *code);
    } else if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
      add(key, kGeoDoubleParams, reals->size(), tags.reals.size());
      tags.reals.insert(tags.reals.end(), reals->begin(), reals->end());
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      add(key, kGeoAsciiParams, text->size() + 1, tags.texts.size());
      tags.texts += *text + '|';
    }
  }
  return tags;
}

std::string to_header_value(const GeoKeys& keys) {
  Items items;
  for (const auto& [key, value] : keys) {
    std::string& item = items.emplace_back(std::to_string(key));
    if (const auto* code = std::get_if<uint16_t>(&value)) {
      item += format_text(" code {}", *code);
    } else if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
      item += " real";
      for (const double real : *reals) item += format_text(" {}", real);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      item += " text " + percent_escaped(*text);
    }
  }
  return as_list(items);
}

GeoKeys geo_keys_in(std::string_view header_value) {
  GeoKeys keys;
  for (const std::string& item : phrases_in(header_value)) {
    std::string_view rest = item;
    const uint16_t key = parse_number<uint16_t>(envi::take_word(rest)).value_or(0);
    const std::string_view kind = envi::take_word(rest);
    if (key == 0 || keys.size() + 1 == kMaxGeoKeys) continue;  // a save adds the raster type
    if (kind == "code") {
      if (const auto code = parse_number<uint16_t>(envi::take_word(rest))) keys[key] = *code;
    } else if (kind == "real") {
      std::vector<double> reals;
      while (const auto real = envi::parse_number(envi::take_word(rest))) reals.push_back(*real);
      if (reals.size() <= kMaxGeoKeys) keys[key] = std::move(reals);
    } else if (kind == "text") {
      const std::string text = percent_unescaped(envi::trimmed(rest));
      keys[key] = text.substr(0, text.find('\0'));
    }
  }
  return keys;
}

}  // namespace cuvis_cuda::impl::tiff
