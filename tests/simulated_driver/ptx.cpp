#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <span>

#include "address_space.hpp"
#include "code.hpp"

namespace simulated {
namespace {

using Tokens = std::span<const std::string>;

[[noreturn]] void reject(const std::string& reason, CUresult result = CUDA_ERROR_INVALID_PTX) {
  throw PtxError{result, "ptxas application ptx input; fatal   : " + reason +
                             "\nptxas fatal   : Ptx assembly aborted due to errors"};
}

bool is_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("._$%-").find(letter) != std::string_view::npos;
}

// Words and single signs, without comments and strings.
std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> tokens;
  const auto skip_past = [&](size_t from, std::string_view end) {
    text.remove_prefix(std::min(text.find(end, from), text.size() - end.size()) + end.size());
  };
  while (!text.empty()) {
    if (text.starts_with("//")) {
      skip_past(2, "\n");
    } else if (text.starts_with("/*")) {
      skip_past(2, "*/");
    } else if (text.starts_with('"')) {
      skip_past(1, "\"");
    } else {
      size_t size = 1;
      while (is_word(text[0]) && size < text.size() && is_word(text[size])) ++size;
      if (std::isspace(static_cast<unsigned char>(text[0])) == 0)
        tokens.emplace_back(text.substr(0, size));
      text.remove_prefix(size);
    }
  }
  return tokens;
}

Tokens until(Tokens tokens, std::initializer_list<std::string_view> ends) {
  return {tokens.begin(),
          std::find_first_of(tokens.begin(), tokens.end(), ends.begin(), ends.end())};
}

// 0f and 0d introduce the bits of a float and a double.
uint64_t number(const std::string& token) {
  if (token.starts_with("0f") || token.starts_with("0d"))
    return std::strtoull(&token[2], nullptr, 16);
  return std::strtoull(token.c_str(), nullptr, 0);
}

struct Declarator {
  std::string name;
  size_t element_size = 0;
  size_t count = 1;
  size_t alignment = 1;
};

// Such as: .align 4 .b8 table[64]
Declarator read_declarator(Tokens tokens) {
  Declarator declarator;
  for (size_t i = 1; i < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    if (tokens[i - 1].ends_with(".align")) {
      declarator.alignment = std::max<size_t>(1, number(token));
    } else if (tokens[i - 1] == "[") {
      declarator.count *= number(token);
    } else if (token.size() > 2 && token[0] == '.' &&
               std::isdigit(static_cast<unsigned char>(token[2])) != 0) {
      declarator.element_size = number(token.substr(2)) / 8;
    } else if (token[0] != '.' && is_word(token[0])) {
      declarator.name = token;
    }
  }
  return declarator;
}

void add_kernel(Declarations& declarations, Tokens tokens) {
  if (tokens.size() < 2) reject("Parsing error near '.entry': syntax error");
  auto& parameters = declarations.kernels[tokens[1]];
  size_t end = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != ".param") continue;
    const auto declarator = read_declarator(until(tokens.subspan(i), {",", ")"}));
    const size_t offset = round_up(end, std::max(declarator.alignment, declarator.element_size));
    parameters.push_back({offset, declarator.element_size * declarator.count});
    end = offset + parameters.back().size;
  }
}

void add_variable(Declarations& declarations, Tokens tokens) {
  const Tokens head = until(tokens, {"="});
  const auto declarator = read_declarator(head);
  if (std::ranges::find(head, ".texref") != head.end()) {
    declarations.textures.push_back(declarator.name);
    return;
  }
  std::string bytes;
  for (const auto& token : tokens.subspan(head.size())) {
    if (!is_word(token[0])) continue;
    const uint64_t value = number(token);
    bytes.append(reinterpret_cast<const char*>(&value),
                 std::min(sizeof value, declarator.element_size));
  }
  const size_t size = std::max(declarator.element_size * declarator.count, bytes.size());
  if (size > 0) declarations.variables[declarator.name] = {size, bytes};
}

void check_header(Tokens tokens) {
  if (tokens.size() < 4 || tokens[0] != ".version")
    reject("Missing .version directive at start of file");
  if (std::strtod(tokens[1].c_str(), nullptr) >= 10) {
    reject("Unsupported .version " + tokens[1], CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  }
  if (tokens[2] != ".target" || !tokens[3].starts_with("sm_")) reject("Missing .target directive");
  if (number(tokens[3].substr(3)) > 90)
    reject("SM version specified by .target is higher than the device's");
}

}  // namespace

Declarations scan_ptx(std::string_view text) {
  const auto tokens = split(text);
  check_header(tokens);
  Declarations declarations;
  int depth = 0;
  for (Tokens rest = tokens; !rest.empty() && depth >= 0; rest = rest.subspan(1)) {
    if (rest[0] == "{" || rest[0] == "(") ++depth;
    if (rest[0] == "}" || rest[0] == ")") --depth;
    if (depth != 0) continue;
    if (rest[0] == ".entry") add_kernel(declarations, until(rest, {"{", ";"}));
    if (rest[0] == ".global" || rest[0] == ".const") add_variable(declarations, until(rest, {";"}));
  }
  if (depth != 0) reject("Parsing error near '}': syntax error");
  return declarations;
}

}  // namespace simulated
