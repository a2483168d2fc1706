#include "convert/calibration/certificate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "geometry/keys/values.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kMaxCertificateBytes = 16 * kMiB;
// No certificate goes below 30 nm, or past 30 micrometres.
constexpr double kMaxMicrometres = 30;
// Many cameras reach a few bands past the 2500 nm at which certificates end.
constexpr double kMaxExtrapolationNm = 10;

// Removes what carries no number: units, byte order marks, and the spaces that group digits.
std::string without_decoration(std::string_view line) {
  std::string plain(line);
  for (const std::string_view mark :
       {"\uFEFF", "\u202F", "\u2009", "nm", "\u00B5m", "\u03BCm", "um", "%"}) {
    size_t kept = 0;
    for (size_t at = 0; at < plain.size();) {
      if (std::string_view(plain).substr(at).starts_with(mark)) {
        at += mark.size();
      } else {
        plain[kept++] = plain[at++];
      }
    }
    plain.resize(kept);
  }
  for (size_t at = 0; (at = plain.find(envi::kNoBreakSpace, at)) != envi::kNotFound;) {
    plain[at] = plain[at + 1] = ' ';
  }
  return plain;
}

// Splits at the separators outside quotes. Empty cells are left out.
std::vector<std::string> cells_of(std::string_view line, std::string_view separators) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted || separators.find(letter) == envi::kNotFound) {
      cells.back() += letter;
    } else if (!cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) cell = std::string(envi::trimmed(cell));
  std::erase(cells, "");
  return cells;
}

// The last point or comma is the decimal mark. The other kind of mark may group thousands before
// it, and so may a space or an apostrophe.
std::optional<double> number_in_cell(std::string cell) {
  const size_t decimal = std::min(cell.find_last_of(".,"), cell.size());
  const size_t group = cell.find_first_of(".,' ");
  const size_t after_group = cell.find_first_not_of(".,' ", group);
  if (group <= 2 && after_group + 3 == decimal && cell[group] != cell[decimal]) {
    cell.erase(group, after_group - group);
  }
  std::ranges::replace(cell, ',', '.');
  return envi::parse_number(cell);
}

// Reads a wavelength and a reflectance. The first kind of separator that gives two numbers is
// taken, since a comma may also be a decimal mark, and a space may also pad a cell.
std::optional<std::array<double, 2>> row_of(std::string_view line) {
  for (const std::string_view separators : {";\t|", ",", " \t"}) {
    const auto cells = cells_of(line, separators);
    if (cells.size() != 2) continue;
    const auto wavelength = number_in_cell(cells[0]);
    const auto reflectance = number_in_cell(cells[1]);
    if (wavelength && reflectance) return std::array{*wavelength, *reflectance};
  }
  return std::nullopt;
}

bool starts_with_digit(std::string_view line) {
  const size_t first = line.find_first_not_of(" \t\",;|");
  return first != envi::kNotFound && line[first] >= '0' && line[first] <= '9';
}

}  // namespace

Certificate::Certificate(const std::string& path)
    : Certificate(InputFile(path).read_all(kMaxCertificateBytes), path) {}

// Titles, column names and footers are skipped. A line that starts like a row but is none is an
// error only between rows, since a date may stand above or below them.
Certificate::Certificate(std::string text, std::string path) : path_(std::move(path)) {
  envi::refuse_utf16(text, path_);
  text = envi::normal_text(std::move(text));
  std::string bad_row;
  bool has_percent_signs = false;
  uint64_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view whole_line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(whole_line.size() + 1, rest.size()));
    ++number;
    const std::string_view line = whole_line.substr(0, whole_line.find('#'));
    const std::string plain = without_decoration(line);
    const auto row = row_of(plain);
    if (!row) {
      if (bad_row.empty() && starts_with_digit(plain)) {
        bad_row = format_text("{}, line {}: {} is not a wavelength and a reflectance", path_,
                              number, envi::excerpt(line));
      }
      continue;
    }
    if (!bad_row.empty() && !reflectances_.empty()) fail(CUVIS_CUDA_ERROR_DAMAGED, "{}", bad_row);
    if (!bad_row.empty()) skipped_row_ = std::exchange(bad_row, {});
    has_percent_signs = has_percent_signs || line.find('%') != envi::kNotFound;
    // Each row decides its own unit, so "1,000" and "1.000" after "999" are right too.
    const auto [wavelength, reflectance] = *row;
    const double nanometres = wavelength < kMaxMicrometres ? wavelength * 1000 : wavelength;
    if (reflectances_.emplace(nanometres, reflectance).first->second != reflectance) {
      fail(CUVIS_CUDA_ERROR_DAMAGED, "{}, line {}: {:g} nm has a second, different reflectance",
           path_, number, nanometres);
    }
  }
  if (reflectances_.size() < 2) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{}; a certificate has two columns, and at least two rows of numbers",
         bad_row.empty() ? path_ + " holds no table of wavelengths and reflectances" : bad_row);
  }
  if (!bad_row.empty()) skipped_row_ += (skipped_row_.empty() ? "" : "; ") + bad_row;
  convert_to_fractions(has_percent_signs);
}

// The median tells the unit, since one mistyped row must not change all the others.
void Certificate::convert_to_fractions(bool has_percent_signs) {
  std::vector<double> sorted;
  sorted.reserve(reflectances_.size());
  for (const auto& row : reflectances_) sorted.push_back(row.second);
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  const bool is_percent = has_percent_signs || median > kMaxWhiteReflectance;
  for (auto& [nanometres, reflectance] : reflectances_) {
    if (is_percent) reflectance /= 100;
    // Among percentages near 100, a fraction is a row in the wrong unit.
    const bool is_stray_fraction = median > 50 && reflectance > 0.005 && reflectance <= 0.01;
    if (reflectance <= kMaxWhiteReflectance && !is_stray_fraction) continue;
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{} gives a reflectance of {:g}% at {:g} nm; the first column is the wavelength, and the "
         "second the reflectance, all as fractions or all in percent",
         path_, reflectance * 100, nanometres);
  }
}

double Certificate::reflectance_at(double nanometres) const {
  const double first = reflectances_.begin()->first;
  const double last = reflectances_.rbegin()->first;
  if (nanometres < first - kMaxExtrapolationNm || nanometres > last + kMaxExtrapolationNm) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} covers {:g} to {:g} nm, and the scene has a band at {:g} nm; {}", path_, first, last,
         nanometres, skipped_row_.empty() ? "pick only the bands that it covers" : skipped_row_);
  }
  const double inside = std::clamp(nanometres, first, last);
  const auto above =
      inside == last ? std::prev(reflectances_.end()) : reflectances_.upper_bound(inside);
  const auto below = std::prev(above);
  const double reflectance = std::lerp(below->second, above->second,
                                       (inside - below->first) / (above->first - below->first));
  if (reflectance <= 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} gives a reflectance of {:g} at {:g} nm, which is not above 0", path_, reflectance,
         nanometres);
  }
  return reflectance;
}

}  // namespace cuvis_cuda::impl
