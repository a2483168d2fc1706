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

// What a module declares. Its instructions are not looked at.
struct Declarations {
  std::map<std::string, std::vector<Parameter>> kernels;
  std::map<std::string, Variable> variables;
  std::vector<std::string> textures;
  bool is_compressed = false;  // nothing is known, so any kernel is taken to exist
};

struct PtxError {
  CUresult result;
  std::string log;
};

// Throws PtxError.
Declarations scan_ptx(std::string_view text);

Declarations scan_cubin(const char* image);
Declarations scan_fatbin(const char* image);

}  // namespace simulated
