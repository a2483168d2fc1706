#include "jit_options.hpp"

#include <cstring>

#include "entry.hpp"

namespace simulated {

JitOptions::JitOptions(unsigned count, const CUjit_option* names, void** values) {
  require(count == 0 || (names != nullptr && values != nullptr));
  for (unsigned i = 0; i < count; ++i) {
    require(names[i] < CU_JIT_NUM_OPTIONS);
    values_[names[i]] = &values[i];
  }
  require(!values_.contains(CU_JIT_THREADS_PER_BLOCK) || !values_.contains(CU_JIT_TARGET));
  require(number(CU_JIT_OPTIMIZATION_LEVEL) <= 4);
}

void JitOptions::report(std::string_view info, std::string_view errors) const {
  write_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
            number(CU_JIT_LOG_VERBOSE) != 0 ? info : "");
  write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, errors);
  if (values_.contains(CU_JIT_WALL_TIME)) {
    const float milliseconds = 1.5F;
    std::memcpy(static_cast<void*>(values_.at(CU_JIT_WALL_TIME)), &milliseconds,
                sizeof milliseconds);
  }
}

unsigned JitOptions::number(CUjit_option name) const {
  if (!values_.contains(name)) return 0;
  return static_cast<unsigned>(reinterpret_cast<uintptr_t>(*values_.at(name)));
}

void JitOptions::write_log(CUjit_option buffer, CUjit_option size, std::string_view text) const {
  if (!values_.contains(buffer) || number(size) == 0) return;
  char* log = &required(static_cast<char*>(*values_.at(buffer)));
  const size_t written = text.copy(log, number(size) - 1);
  log[written] = '\0';
  *values_.at(size) = reinterpret_cast<void*>(written);
}

}  // namespace simulated
