#include <cstring>

#include "images.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

using Head = std::array<uint32_t, 6>;
constexpr uint32_t kMagic = 0x50495643;  // "CVIP"

Head head_of(const Payload& payload) {
  Head head{};
  std::memcpy(head.data(), payload.data(), sizeof head);
  return head;
}

CUVIS_STATUS open_payload(const Payload& payload, Mem& image) {
  return cuvis_cuda_ipc_open_payload(payload.data(), payload.size(), nullptr, image.out());
}

}  // namespace

TEST_CASE("a payload is the vendor's 208 bytes") {
  const Exported exported(image_of(geometry(5, 4, 3, CUVIS_CUDA_FORMAT_FLOAT32)));
  const Payload payload = exported.payload();
  CHECK((head_of(payload) == Head{kMagic, 1, 5, 4, 3, imbuffer_format_float}));
  CHECK(to_hex(payload).substr(48) == to_hex(exported.descriptor));
  Payload short_of_room{};
  CHECK_FAILS(cuvis_cuda_ipc_get_payload(exported.ipc, short_of_room.data(), 207), ARGUMENT, "208");
}

TEST_CASE("what a payload cannot describe has format 0, and opens as it is without a copy") {
  for (const Description& description :
       {geometry(5, 4, 3, CUVIS_CUDA_FORMAT_INT16),
        geometry(5, 4, 3, CUVIS_CUDA_FORMAT_UINT8, CUVIS_CUDA_LAYOUT_BSQ)}) {
    const Mem image = image_of(description);
    const Exported exported(image);
    CHECK((head_of(exported.payload()) == Head{kMagic, 1, 5, 4, 3, 0}));
    Mem opened;
    REQUIRE_OK(open_payload(exported.payload(), opened));
    CHECK(view_of(opened).device_ptr == view_of(image).device_ptr);
    CHECK(description_of(opened).format == description.format);
    CHECK(description_of(opened).layout == description.layout);
  }
  Mem plain;
  REQUIRE_OK(open_payload(Exported(buffer_of("plain")).payload(), plain));
  CHECK(contents(plain) == "plain");
  CHECK(info_of(plain).is_image == 0);
}

TEST_CASE("exact wavelengths and header keys arrive in another process, however long they are") {
  Remote relay;
  for (const size_t length : {size_t{10}, size_t{300000}}) {
    CAPTURE(length);
    const std::array wavelengths{366.551, 1048.421};
    const std::string value = "caf\xE9\n" + std::string(length, 'x');
    const std::array<cuvis_cuda_metadata_t, 2> entries{
        {{"description", value.c_str()}, {"empty", ""}}};
    Description description = geometry(1, 1, 2);
    description.wavelengths = wavelengths.data();
    description.metadata = entries.data();
    description.metadata_count = entries.size();
    REQUIRE(relay.open(Exported(image_of(description, "ab")).descriptor) == "ok");

    const Mem returned = open(from_hex<Descriptor>(relay.ask("export")));
    const Description arrived = description_of(returned);
    CHECK((arrived.wavelengths[0] == 366.551 && arrived.wavelengths[1] == 1048.421));
    REQUIRE(arrived.metadata_count == 2);
    CHECK((arrived.metadata[0].value == value));
    CHECK(std::string(arrived.metadata[1].key) == "empty");
  }
}

TEST_CASE("a damaged payload is refused") {
  const Exported exported(image_of(geometry(5, 4, 3)));
  const Payload whole = exported.payload();
  Mem image;
  const auto with = [&](size_t index, uint8_t byte) {
    Payload payload = whole;
    payload[index] = byte;
    return open_payload(payload, image);
  };
  CHECK_FAILS(cuvis_cuda_ipc_open_payload(whole.data(), 207, nullptr, image.out()), DAMAGED, "207",
              "208");
  CHECK_FAILS(with(0, 'X'), DAMAGED, "CVIP");
  CHECK_FAILS(with(4, 2), UNSUPPORTED, "version 2");
  CHECK_FAILS(with(8, 6), DAMAGED, "geometry");
  CHECK_FAILS(with(20, 4), DAMAGED, "geometry");
  CHECK_FAILS(with(24, 9), DAMAGED, "backend");
  REQUIRE_OK(open_payload(whole, image));
}
