// A client built against today's headers, or those of 1.0, calls a library whose structs have
// grown.
#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "grown_boundary.hpp"
#include "support/checks.hpp"

using namespace test;

namespace {

using Sizes = std::map<std::string, uint64_t>;

Sizes sizes_of_release_1_0() {
  return {{"cuvis_cuda_bands_t", 48},
          {"cuvis_cuda_channel_info_t", 72},
          {"cuvis_cuda_conversion_options_t", 120},
          {"cuvis_cuda_device_properties_t", 336},
          {"cuvis_cuda_frame_info_t", 56},
          {"cuvis_cuda_function_attributes_t", 48},
          {"cuvis_cuda_image_description_t", 64},
          {"cuvis_cuda_ipc_info_t", 16},
          {"cuvis_cuda_jit_options_t", 32},
          {"cuvis_cuda_launch_t", 48},
          {"cuvis_cuda_load_options_t", 56},
          {"cuvis_cuda_mem_counters_t", 48},
          {"cuvis_cuda_mem_info_t", 32},
          {"cuvis_cuda_module_info_t", 24},
          {"cuvis_cuda_open_options_t", 24},
          {"cuvis_cuda_publish_options_t", 40},
          {"cuvis_cuda_publisher_options_t", 16},
          {"cuvis_cuda_save_options_t", 32},
          {"cuvis_cuda_subscriber_options_t", 32}};
}

Sizes sizes_of_today() {
  Sizes sizes;
#define SIZED_STRUCT(Struct) sizes[#Struct] = sizeof(Struct);
#include "sized_structs.inc"
#undef SIZED_STRUCT
  return sizes;
}

// A caller's struct, followed by bytes that are not the library's to read or write.
std::vector<uint8_t> callers_struct(uint64_t size) {
  std::vector<uint8_t> bytes(size + 4096, 0x55);
  std::memcpy(bytes.data(), &size, sizeof size);
  return bytes;
}

void check_accepted(const Sizes& sizes) {
  for (const auto& entry : sizes) {
    CAPTURE(entry.first);
    const GrownStruct grown = grown_struct(entry.first.c_str());
    REQUIRE(grown.size > entry.second);
    auto bytes = callers_struct(entry.second);
    uint64_t appended = 1;
    CHECK(std::string(grown.read(bytes.data(), &appended)) == "");
    CHECK(appended == 0);
    CHECK(std::string(grown.write(bytes.data())) == "");
    CHECK(std::ranges::count(bytes, 0xab) == entry.second - sizeof(uint64_t));
    CHECK(std::ranges::count(bytes, 0x55) == 4096);
  }
}

}  // namespace

TEST_CASE("a program built against 1.0 is accepted after each struct has gained a field") {
  check_accepted(sizes_of_release_1_0());
}

TEST_CASE(
    "a program built against today's headers is accepted after each struct has gained a field") {
  REQUIRE(sizes_of_today().size() >= sizes_of_release_1_0().size());
  check_accepted(sizes_of_today());
}

TEST_CASE("a struct's new field is read, and a size below its first is refused") {
  for (const auto& entry : sizes_of_release_1_0()) {
    CAPTURE(entry.first);
    const GrownStruct grown = grown_struct(entry.first.c_str());
    uint64_t appended = 0;
    CHECK(std::string(grown.read(callers_struct(grown.size).data(), &appended)) == "");
    CHECK(appended == 0x5555555555555555);
    const std::string refusal = grown.read(callers_struct(entry.second - 1).data(), &appended);
    CHECK(refusal.find("struct_size") != std::string::npos);
  }
}
