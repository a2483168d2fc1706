#pragma once

#include <cstdint>

// The library's boundary, compiled against headers in which each struct has gained a last field.
namespace test {

struct GrownStruct {
  uint64_t size;
  // Each returns the error's message, or "". The first reads options and gives the new field. The
  // second fills a result with bytes of 0xab.
  const char* (*read)(const void* options, uint64_t* appended);
  const char* (*write)(void* result);
};

// All zeros for an unknown name.
[[gnu::visibility("default")]] GrownStruct grown_struct(const char* name);

}  // namespace test
