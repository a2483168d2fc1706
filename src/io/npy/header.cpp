#include "io/npy/header.hpp"

#include <algorithm>
#include <optional>

#include "base/bytes.hpp"
#include "base/digits.hpp"
#include "base/error.hpp"

namespace cuvis_cuda::impl::npy {
namespace {

constexpr uint64_t kMaxHeaderBytes = 64 * kKiB;
constexpr uint64_t kAlignment = 64;  // of the data, as NumPy writes it
constexpr uint64_t kLengthOffset = kSignature.size() + 2;

// Parses the dictionary, which may hold only the three keys of the format.
class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, std::string_view path) : rest_(text), path_(path) {}

  Header parse() {
    std::optional<std::string_view> type;
    std::optional<bool> fortran_order;
    std::optional<std::vector<uint64_t>> shape;
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (take("[")) refuse_type("records with named fields");
        type = string();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = numbers();
      } else {
        fail_as_damaged(format_text("it has the unknown key \"{:.40}\"", printable(key)));
      }
      take(",");
    }
    if (!type || !fortran_order || !shape)
      fail_as_damaged("it lacks descr, fortran_order or shape");
    Header header = header_of_type(*type);
    header.fortran_order = *fortran_order;
    header.shape = std::move(*shape);
    return header;
  }

 private:
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail_for_want_of(token);
  }

  std::string_view string() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    expect("False");
    return false;
  }

  std::vector<uint64_t> numbers() {
    std::vector<uint64_t> list;
    expect("(");
    while (!take(")")) {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const auto number = parse_number<uint64_t>(digits);
      if (!number) fail_for_want_of("a size");
      list.push_back(*number);
      rest_.remove_prefix(digits.size());
      take("L");  // from Python 2
      take(",");
    }
    return list;
  }

  Header header_of_type(std::string_view type) const {
    Header header{.big_endian = type.starts_with('>')};
    std::string_view code = type.substr(std::min(type.find_first_not_of("<>|="), type.size()));
    if (code.starts_with('O')) refuse_type("Python objects, which are pickled and never loaded");
    if (code.starts_with('c')) refuse_type("complex numbers");
    constexpr std::string_view kKnown = " b1 u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8 ";
    if (code.size() != 2 || kKnown.find(format_text(" {} ", code)) == std::string_view::npos)
      refuse_type(format_text("elements of the type \"{:.20}\"", printable(type)));
    header.kind = code[0];
    header.item_bytes = static_cast<uint64_t>(code[1] - '0');
    return header;
  }

  [[noreturn]] void refuse_type(std::string_view elements) const {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED, "{} holds {}; save an array of integers or floats", path_,
         elements);
  }

  [[noreturn]] void fail_for_want_of(std::string_view token) const {
    fail_as_damaged(
        format_text("{} is missing before \"{}\"", token, printable(rest_.substr(0, 20))));
  }

  [[noreturn]] void fail_as_damaged(std::string_view cause) const {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the .npy header of {} is damaged: {}", path_, cause);
  }

  std::string_view rest_;
  std::string_view path_;
};

std::string read_text(const InputFile& file, uint64_t offset, uint64_t size) {
  if (!fits(offset, size, file.size())) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{} ends within its .npy header, after {} bytes; it is cut short", file.name(),
         grouped(file.size()));
  }
  std::string text(size, '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace

Header read_header(const InputFile& file) {
  const std::string start = read_text(file, 0, kLengthOffset);
  if (!start.starts_with(kSignature)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{} does not start as a .npy file does; write it with numpy.save", file.name());
  }
  const auto version = static_cast<uint8_t>(start[kSignature.size()]);
  if (version < 1 || version > 3) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED, "{} has .npy version {}, and versions 1 to 3 are known",
         file.name(), version);
  }
  const uint64_t length_bytes = version == 1 ? 2 : 4;
  uint64_t length = 0;
  std::memcpy(&length, read_text(file, kLengthOffset, length_bytes).data(), length_bytes);
  if (length > kMaxHeaderBytes) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "the .npy header of {} has {} bytes, and the limit is {}",
         file.name(), grouped(length), grouped(kMaxHeaderBytes));
  }
  const std::string text = read_text(file, kLengthOffset + length_bytes, length);
  Header header = DictionaryParser(text, file.name()).parse();
  header.data_offset = kLengthOffset + length_bytes + length;
  return header;
}

std::string format_shape(const std::vector<uint64_t>& shape) {
  std::string text;
  for (const uint64_t extent : shape) text += format_text("{}{}", text.empty() ? "" : ", ", extent);
  return format_text("({}{})", text, shape.size() == 1 ? "," : "");
}

std::string format_header(char kind, uint64_t item_bytes, const std::vector<uint64_t>& shape) {
  std::string text =
      format_text("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                  item_bytes == 1 ? '|' : '<', kind, item_bytes, format_shape(shape));
  constexpr uint64_t kBefore = kLengthOffset + sizeof(uint16_t);
  text.resize(round_up(kBefore + text.size() + 1, kAlignment) - kBefore, ' ');
  text.back() = '\n';
  const auto length = static_cast<uint16_t>(text.size());
  return format_text("{}\1{}{}{}", kSignature, '\0', bytes_of(length), text);
}

}  // namespace cuvis_cuda::impl::npy
