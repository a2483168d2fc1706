#pragma once

#include <type_traits>

#include "ipc/descriptor.hpp"
#include "ipc/greeting.hpp"

// The messages between an importer and an exporter; docs/formats.md describes the exchange.
namespace cuvis_cuda::impl {

constexpr uint32_t kProtocolVersion = 1;
constexpr ProtocolId kExportProtocol{0x44554356 /* "VCUD" */, kProtocolVersion, "the exporter",
                                     "an importer"};

enum RequestKind : uint32_t {
  kOpen = 1,
  kRelease = 2,
  // Releases a lease, but forbids recycling the memory. The importer has exported it to a third
  // process, which may still access it.
  kAbandon = 3
};

// A message from an importer that opens an export or ends a lease.
struct LeaseRequest {
  uint32_t version = kProtocolVersion;
  uint32_t kind = 0;
  // The importer numbers its leases, so that it can release one whose answer came too late.
  uint64_t lease = 0;
  RandomId export_id{};
};

// Everything that an importer needs to know about an export, apart from its file descriptor and
// description.
struct ExportInfo {
  Descriptor descriptor{};
  Uuid gpu{};
  RandomId memory_id{};
  uint64_t read_only = 0;
};

enum Verdict : uint32_t { kGranted = 1, kEnded = 2, kFailed = 3 };

// The exporter's reply to kOpen. The description follows in the same message or, if it is too long,
// comes as a memfd after the memory's own descriptor. With kFailed, an error message follows
// instead.
struct LeaseReply {
  uint64_t lease = 0;
  uint32_t verdict = 0;
  uint32_t description_in_file = 0;
  ExportInfo terms;
};

constexpr uint64_t kMaxDescriptionBytes = 64 * kMiB;

static_assert(std::has_unique_object_representations_v<LeaseRequest> && sizeof(LeaseRequest) == 32);
static_assert(std::has_unique_object_representations_v<LeaseReply> && sizeof(LeaseReply) == 240);

}  // namespace cuvis_cuda::impl
