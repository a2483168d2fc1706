#include <doctest/doctest.h>

#include <algorithm>
#include <ostream>
#include <sstream>
#include <string>

#include "support/files.hpp"
#include "support/process.hpp"

namespace {

std::string without_comments(std::string code) {
  for (size_t start = 0;
       (start = std::min(code.find("/*", start), code.find("//", start))) != std::string::npos;) {
    code.erase(start, code.find(code[start + 1] == '*' ? "*/" : "\n", start) - start);
  }
  return code;
}

}  // namespace

TEST_CASE("C++: the wrapper uses every function that the library exports") {
  std::string code;
  for (const auto& name : test::names_in(WRAPPER_HEADERS)) {
    code += without_comments(test::read_file(WRAPPER_HEADERS "/" + name));
  }
  const test::Outcome listing =
      test::run({"nm", "--dynamic", "--defined-only", "--format=just-symbols",
                 test::built("lib/libcuvis_cuda.so")});
  REQUIRE_NE(listing.out.find("cuvis_cuda_mem_free\n"), std::string::npos);

  std::string unused;
  std::istringstream names(listing.out);
  for (std::string name; names >> name;) {
    // An owner names its free function as a template argument.
    if (std::min(code.find(name + "("), code.find(name + ">")) == std::string::npos)
      unused += name + " ";
  }
  CHECK_EQ(unused, "");
}
