#include "grown_boundary.hpp"

#include <string_view>

#include "api/boundary.hpp"

namespace test {
namespace {

using namespace cuvis_cuda::impl;

template <class Body>
const char* error_of(Body body) {
  return guarded("grown", body) == status_ok ? "" : last_error_message();
}

template <class Struct>
const char* read_grown(const void* options, uint64_t* appended) {
  return error_of([&] { *appended = read_options(static_cast<const Struct*>(options)).appended; });
}

template <class Struct>
const char* write_grown(void* result) {
  Struct value{};
  std::memset(&value, 0xab, sizeof value);
  return error_of([&] { write_sized(static_cast<Struct*>(result), "o_pResult", value); });
}

}  // namespace

GrownStruct grown_struct(const char* name) {
#define SIZED_STRUCT(Struct)             \
  if (name == std::string_view(#Struct)) \
    return {sizeof(Struct), read_grown<Struct>, write_grown<Struct>};
#include "sized_structs.inc"
#undef SIZED_STRUCT
  return {};
}

}  // namespace test
