#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl {

// A pull parser for JSON: the caller asks for the kind of value that it expects next. Anything else
// throws an error of the kind DAMAGED, which names the line.
class JsonReader {
 public:
  explicit JsonReader(std::string_view text) : text_(text), rest_(text) {}

  double number();
  std::string string();
  // These call the function for each item or member, which must read its value.
  void array(const std::function<void()>& read_item);
  void object(const std::function<void(const std::string& key)>& read_member);
  void skip_value(int depth = 0);
  // Consumes the text if it comes next.
  bool accept(std::string_view token);
  void require_end();

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  char peek();
  void expect(std::string_view token, std::string_view what);
  [[noreturn]] void refuse_next(std::string_view expected) const;
  char32_t code_unit();
  void append_escaped(std::string& text);

  std::string_view text_;
  std::string_view rest_;
};

// Whether the bytes are valid UTF-8 without a NUL.
bool is_utf8_text(std::string_view text);

// Returns the text in quotes, with JSON's escapes.
std::string json_string(std::string_view text);

}  // namespace cuvis_cuda::impl
