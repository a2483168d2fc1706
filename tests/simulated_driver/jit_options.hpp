#pragma once

#include <cuda.h>

#include <map>
#include <string_view>

namespace simulated {

// The options of a module load. Some of their values carry results back.
class JitOptions {
 public:
  // Fails on an option that is unknown, out of range, or at odds with another.
  JitOptions(unsigned count, const CUjit_option* names, void** values);

  void report(std::string_view info, std::string_view errors) const;

 private:
  unsigned number(CUjit_option name) const;
  void write_log(CUjit_option buffer, CUjit_option size, std::string_view text) const;

  std::map<CUjit_option, void**> values_;
};

}  // namespace simulated
