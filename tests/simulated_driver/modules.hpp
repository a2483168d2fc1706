#pragma once

#include <optional>

#include "code.hpp"
#include "entry.hpp"

namespace simulated {

struct Function {
  std::string name;
  int device;
  std::optional<std::vector<Parameter>> parameters;  // unknown in a compressed fatbin
  int max_dynamic_shared_size;
};

struct Texture {
  size_t element_size = 4;
};

Function& function_of(CUfunction handle);
Texture& texture_of(CUtexref handle);

}  // namespace simulated
