#pragma once

#include <optional>

#include "entry.hpp"
#include "ptx.hpp"

namespace simulated {

struct Function {
  int device;
  std::optional<std::vector<Parameter>> parameters;  // known from PTX only
  int max_dynamic_shared_size;
};

struct Texture {
  size_t element_size = 4;
};

Function& function_of(CUfunction handle);
Texture& texture_of(CUtexref handle);

}  // namespace simulated
