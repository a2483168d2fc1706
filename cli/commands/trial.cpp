#include "commands/trial.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "base/failure.hpp"
#include "base/interrupt.hpp"
#include "commands/commands.hpp"
#include "cube/token.hpp"
#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

constexpr const char* kExporter = "trial-exporter";
constexpr const char* kTrialImporter = "trial-importer";
// More than one of the driver's 2 MiB pages, and no multiple of anything.
constexpr size_t kSize = (size_t{2} << 20) + 4099;

// Every write has a new seed, so memory left by an earlier trial cannot pass for it.
std::string new_seed() { return text("{}", std::random_device()()); }

std::vector<uint8_t> pattern(const std::string& seed) {
  std::minstd_rand random(std::stoul(seed));
  std::vector<uint8_t> bytes(kSize);
  std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random() >> 8); });
  return bytes;
}

void write_pattern(const cuvis_cuda::Buffer& buffer, const std::string& seed) {
  cuvis_cuda::upload(buffer, pattern(seed).data(), kSize);
}

void check_pattern(const cuvis_cuda::Buffer& buffer, const std::string& seed, const char* reader,
                   const char* writer) {
  const auto found = cuvis_cuda::download<uint8_t>(buffer);
  if (found == pattern(seed)) return;
  const bool is_blank = std::ranges::all_of(found, [](uint8_t byte) { return byte == 0; });
  throw Failure("mismatch", text("the {} reads {} instead of what the {} wrote", reader,
                                 is_blank ? "zeros" : "other bytes", writer));
}

void run_exporter(const Arguments& arguments) {
  parent::serve([&] {
    const auto [device, backend] = choose_placement(arguments);
    cuvis_cuda::check_backend(device, backend);
    parent::send("available");
    const auto buffer = cuvis_cuda::allocate(device, kSize, backend);
    write_pattern(buffer, parent::receive());
    const cuvis_cuda::Export shared(buffer);
    parent::send(token_of(shared.payload()));
    check_pattern(buffer, parent::receive(), "exporter", "importer");
    parent::send("checked");
    // NVIDIA leaves it undefined what happens if the exporter frees first.
    parent::receive();
  });
}

void run_importer(const Arguments& /*arguments*/) {
  parent::serve([] {
    const Payload payload = payload_of(parent::receive());
    const auto buffer = cuvis_cuda::open_payload(payload.data(), payload.size());
    check_pattern(buffer, parent::receive(), "importer", "exporter");
    write_pattern(buffer, parent::receive());
    parent::send("written");
    parent::receive();
  });
}

void exchange_bytes(Child& exporter, Seconds limit) {
  const std::string outward = new_seed();
  const std::string homeward = new_seed();
  exporter.send(outward);
  const std::string token = exporter.receive(limit);

  Child importer("importing", {kTrialImporter});
  importer.send(token);
  importer.send(outward);
  importer.send(homeward);
  importer.receive(limit);

  exporter.send(homeward);
  exporter.receive(limit);
}

}  // namespace

Trial try_backend(Placement placement, Seconds limit_per_step) {
  bool is_available = false;
  try {
    Child exporter("exporting", {kExporter, "--device=" + device_word(placement.device),
                                 "--backend=" + backend_word(placement.backend)});
    exporter.receive(limit_per_step);
    is_available = true;
    exchange_bytes(exporter, limit_per_step);
    return {placement.backend, Verdict::kWorks};
  } catch (const Failure& failure) {
    interrupt::throw_if_caught();
    const bool is_declined = !is_available && failure.kind() == "not_available";
    return {placement.backend, is_declined ? Verdict::kUnavailable : Verdict::kFails,
            failure.what()};
  }
}

Command trial_exporter_command() {
  return {.name = kExporter, .options = {device_option(), backend_option()}, .run = run_exporter};
}

Command trial_importer_command() { return {.name = kTrialImporter, .run = run_importer}; }

}  // namespace cli
