#include "conversion/request.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string_view>

#include "conversion/rehearsal.hpp"
#include "cube/description.hpp"

namespace cli {
namespace {

using cuvis_cuda::Format;
using cuvis_cuda::Layout;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// One option's text. Each reader throws if it is not what the option takes.
class Value {
 public:
  Value(const Arguments& arguments, const std::string& name, std::string_view expected)
      : given_(arguments.optional(name)),
        complaint_(text("{} takes {}, not {}", name, expected, given_.value_or(""))) {}

  void require(bool holds) const {
    if (!holds) throw Failure("usage", complaint_);
  }

  std::vector<double> numbers() const {
    std::vector<double> list;
    for (const auto item : items(',')) {
      list.push_back(number<double>(item));
      require(std::isfinite(list.back()));
    }
    return list;
  }

  std::vector<Span> spans() const {
    std::vector<Span> list;
    for (const auto item : items(',')) {
      const size_t dash = item.find('-');
      Span span{number<uint64_t>(item.substr(0, dash))};
      if (dash == std::string_view::npos) {
        span.last = span.first;
      } else if (dash + 1 < item.size()) {
        span.last = number<uint64_t>(item.substr(dash + 1));
      }
      require(span.first >= 1 && span.first <= span.last.value_or(span.first));
      list.push_back(span);
    }
    return list;
  }

  Span span() const {
    const auto list = spans();
    require(list.size() <= 1);
    return list.empty() ? Span{} : list.front();
  }

  // An end that is left out is infinite.
  std::optional<std::pair<double, double>> interval(char separator) const {
    const auto ends = items(separator);
    if (ends.empty()) return std::nullopt;
    require(ends.size() == 2 && !(ends[0].empty() && ends[1].empty()));
    const double least = ends[0].empty() ? -kInfinity : number<double>(ends[0]);
    const double most = ends[1].empty() ? kInfinity : number<double>(ends[1]);
    require(least <= most);
    return std::pair{least, most};
  }

  template <class Choice, class Name>
  std::optional<Choice> one_of(std::initializer_list<Choice> choices, Name name_of) const {
    for (const Choice choice : choices) {
      if (given_ && is_word(*given_, name_of(choice))) return choice;
    }
    require(!given_);
    return std::nullopt;
  }

 private:
  std::vector<std::string_view> items(char separator) const {
    std::vector<std::string_view> list;
    if (!given_) return list;
    for (size_t start = 0; start <= given_->size(); start += list.back().size() + 1) {
      list.push_back(
          std::string_view(*given_).substr(start, given_->find(separator, start) - start));
    }
    return list;
  }

  template <class Number>
  Number number(std::string_view digits) const {
    while (digits.starts_with(' ')) digits.remove_prefix(1);
    Number found{};
    const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), found);
    require(stop == digits.end() && error == std::errc());
    return found;
  }

  std::optional<std::string> given_;
  std::string complaint_;
};

void refuse_contradictions(const Arguments& arguments) {
  std::vector<std::string> choices{"--bands", "--wavelengths", "--range"};
  std::erase_if(choices, [&](const std::string& name) { return !arguments.has(name); });
  if (choices.size() > 1) {
    throw Failure("usage",
                  text("{} and {} both choose the bands; give one", choices[0], choices[1]));
  }
  if (arguments.has("--average") && !arguments.has("--dark") && !arguments.has("--white")) {
    throw Failure("usage", "--average needs a reference: --dark or --white");
  }
}

// The library refuses a clamp that is not in the unit of its default scale. That is a mistake in
// the command line, so it is reported before any file is read.
void refuse_clamp_in_other_unit(const cuvis_cuda::ConversionOptions& options) try {
  const Rehearsal accepted(
      {{1, 1, 1, Format::kUint8}},
      {.format = options.format, .minimum = options.minimum, .maximum = options.maximum}, false,
      true);
} catch (const cuvis_cuda::Error& error) {
  if (error.kind() != cuvis_cuda::ErrorKind::kArgument) throw;
  throw Failure("usage", current_failure().what());
}

}  // namespace

Request::Request(const Arguments& arguments)
    : is_empty(std::ranges::none_of(with_conversion_options({}),
                                    [&](const Option& one) { return arguments.has(one.name); })),
      dark(arguments.optional("--dark")),
      white(arguments.optional("--white")) {
  refuse_contradictions(arguments);
  const auto value = [&](const std::string& name, std::string_view expected) {
    return Value(arguments, name, expected);
  };
  columns = value("--columns", "FIRST-LAST, counted from 1").span();
  lines = value("--lines", "FIRST-LAST, counted from 1").span();
  band_numbers = value("--bands", "numbers from 1 and rising ranges, such as 1,5,10-20").spans();
  options.bands.wavelengths = value("--wavelengths", "nanometres, such as 640,550,460").numbers();
  options.bands.range = value("--range", "FROM-TO in nanometres, such as 450-900").interval('-');
  options.average_references = arguments.has("--average");
  options.scale = value("--scale", "a number, or one for each band").numbers();
  options.offset = value("--offset", "a number, or one for each band").numbers();
  if (const auto clamp = value("--clamp", "MIN,MAX, such as 0,1").interval(',')) {
    options.minimum = clamp->first;
    options.maximum = clamp->second;
  }
  options.format =
      value("--format", "uint8, uint16, uint32, int16, int32, float16, float32 or float64")
          .one_of({Format::kUint8, Format::kUint16, Format::kUint32, Format::kInt16, Format::kInt32,
                   Format::kFloat16, Format::kFloat32, Format::kFloat64},
                  cuvis_cuda::format_name);
  options.layout = value("--layout", "bip, bil or bsq")
                       .one_of({Layout::kBip, Layout::kBil, Layout::kBsq}, layout_name);
  if (white && options.scale.empty()) refuse_clamp_in_other_unit(options);
}

std::vector<Option> with_conversion_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"--dark", "FILE", "Subtract this dark reference"},
       {"--white", "FILE", "Give reflectance: (raw - dark) / (white - dark)"},
       {"--average", "", "Average a reference's lines even if it is as tall as the scene"},
       {"--columns", "FIRST-LAST", "Crop to these columns, counted from 1"},
       {"--lines", "FIRST-LAST", "Crop to these lines, counted from 1"},
       {"--bands", "LIST", "Keep these bands, counted from 1: 1,5,10-20"},
       {"--wavelengths", "LIST", "Or the band nearest to each, in nm: 640,550,460"},
       {"--range", "FROM-TO", "Or all bands in this range, in nm: 450-900"},
       {"--scale", "LIST", "Multiply; by default reflectance as integers by 10000, uint8 by 100"},
       {"--offset", "LIST", "Then add; both take one number, or one for each kept band"},
       {"--clamp", "MIN,MAX", "Then limit the values"},
       {"--format", "TYPE", "uint8, uint16, uint32, int16, int32, float16, float32 or float64"},
       {"--layout", "NAME", "bip (default), bil, or bsq for channels first"}});
  return options;
}

}  // namespace cli
