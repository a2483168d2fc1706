// A descriptor is checked and taken apart. The process, file and socket that it names are not
// opened.
#include "fuzz/samples.hpp"
#include "fuzz/targets.hpp"

namespace cuvis_cuda::impl::fuzz {
namespace {

void read_and_rewrite_descriptor(std::string_view input) {
  Descriptor given{};
  input.copy(reinterpret_cast<char*>(&given), sizeof given);
  check_descriptor(given);
  const auto ticket = read_ticket(given);
  promise(exporter_fd(given).value_or(0) >= 0, "a file's number is not negative");
  promise(given.offset < given.size && given.size <= given.alloc_size,
          "the data lies within the allocation");
  promise(ticket || given.backend != CUVIS_CUDA_IPC_BACKEND_HOST, "host memory needs a lease");

  const Descriptor relayed = write_descriptor(
      {given.backend, given.device_ordinal, given.offset, given.size - given.offset},
      read_handle(given, std::make_shared<FileDescriptor>()), ticket.value_or(kSampleTicket));
  const auto relayed_ticket = without_refusal([&] {
    check_descriptor(relayed);
    return read_ticket(relayed);
  });
  promise(names_same_bytes(given, relayed), "the memory reads back");
  promise(relayed_ticket && bytes_of(*relayed_ticket) == bytes_of(ticket.value_or(kSampleTicket)),
          "the ticket reads back");
}

Inputs descriptor_seeds() {
  Inputs seeds{std::string(bytes_of(sample_without_ticket()))};
  for (int backend = CUVIS_CUDA_IPC_BACKEND_POOL; backend <= CUVIS_CUDA_IPC_BACKEND_HOST;
       ++backend) {
    seeds.emplace_back(bytes_of(sample_descriptor(backend)));
  }
  return seeds;
}

}  // namespace

const Target kDescriptor{"descriptor", read_and_rewrite_descriptor, descriptor_seeds};

}  // namespace cuvis_cuda::impl::fuzz
