#pragma once

#include <cuda.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace simulated {

struct Parameter {
  size_t offset;
  size_t size;
};

struct Variable {
  size_t size;
  std::string initial_bytes;
};

// What PTX declares. Its instructions are not looked at.
struct Declarations {
  std::map<std::string, std::vector<Parameter>> kernels;
  std::map<std::string, Variable> variables;
  std::vector<std::string> textures;
};

struct PtxError {
  CUresult result;
  std::string log;
};

// Throws PtxError.
Declarations scan_ptx(std::string_view text);

}  // namespace simulated
