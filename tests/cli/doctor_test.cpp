#include "cli/program.hpp"

namespace test {
namespace {

constexpr const char* kVerdicts =
    "d['ok'], *(f\"{v['device']}:{name}:{b['verdict']}\" for v in d['devices'] "
    "for name, b in v['backends'].items())";

Outcome doctor(const Words& environment = {}) {
  return run(program({"doctor", "--device", device_word(), "--json"}), environment);
}

}  // namespace

TEST_CASE("doctor finds that each backend of the device works") {
  const Outcome outcome = doctor();
  CHECK_EQ(outcome.status, 0);
  CHECK_EQ(outcome.err, "");
  CHECK_EQ(query(outcome.out, kVerdicts),
           on_host() ? "True host:host:works" : "True 0:vmm:works 0:pool:works 0:legacy:works");
}

TEST_CASE("doctor tries every GPU and the host device") {
  NEEDS_SIMULATOR();
  const std::string json = output_of({"doctor", "--json"}, {"SIMULATED_CUDA_VERSION=13010"});
  CHECK_EQ(query(json, kVerdicts),
           "True 0:vmm:works 0:pool:works 0:legacy:works 1:vmm:works 1:pool:works 1:legacy:works "
           "host:host:works");
  CHECK_EQ(query(json, "d['driver'], d['devices'][1]['uuid'][:4]"), "13.1 GPU-");
}

TEST_CASE("doctor fails a backend whose imports read as zeros") {
  NEEDS_SIMULATOR();
  const Outcome outcome = doctor({"SIMULATED_CUDA_BLANK_IMPORTS=1"});
  CHECK_EQ(outcome.status, 1);
  CHECK_EQ(query(outcome.out, kVerdicts), "False 0:vmm:fails 0:pool:fails 0:legacy:fails");
  CHECK_HOLDS(outcome.out, "the importer reads zeros");
  CHECK_HOLDS(outcome.err, "vmm fails on GPU 0");
}

TEST_CASE("doctor fails a backend that does not carry the importer's writes back") {
  const Outcome outcome = doctor(with_fault("importer's writes are lost"));
  CHECK_EQ(outcome.status, 1);
  CHECK_HOLDS(outcome.out, "the exporter reads other bytes instead of what the importer wrote");
}

TEST_CASE("doctor gives the reason for an unsupported backend, which is no failure") {
  NEEDS_SIMULATOR();
  const std::string report =
      output_of({"doctor", "--device", "0"}, {"SIMULATED_CUDA_FAIL=cuMemCreate=801"});
  CHECK_HOLDS(report, "vmm        unavailable: ");
  CHECK_HOLDS(report, "NOT_SUPPORTED");
  CHECK_HOLDS(report, "pool       works");
}

TEST_CASE("doctor passes over a backend whose export the operating system does not support") {
  NEEDS_SIMULATOR();
  const std::string report = output_of({"doctor", "--device", "0"},
                                       {"SIMULATED_CUDA_FAIL=cuMemExportToShareableHandle=304"});
  CHECK_HOLDS(report, "vmm        unavailable: ");
  CHECK_HOLDS(report, "OPERATING_SYSTEM");
  CHECK_HOLDS(report, "pool       works");
}

TEST_CASE("doctor fails a GPU that has no backend") {
  NEEDS_SIMULATOR();
  const Outcome outcome =
      doctor({"SIMULATED_CUDA_FAIL=cuMemCreate=801,cuMemPoolCreate=801,cuIpcGetMemHandle=801"});
  CHECK_EQ(outcome.status, 1);
  CHECK_EQ(outcome.err, "cuvis-cuda: no backend is available on GPU 0\n");
}

TEST_CASE("to doctor, having no GPU is no failure unless one is named") {
  const Words no_gpu{"CUDA_VISIBLE_DEVICES=-1"};
  const std::string json = output_of({"doctor", "--json"}, no_gpu);
  CHECK_EQ(query(json, kVerdicts), "True host:host:works");
  CHECK_EQ(query(json, "type(d['no_gpu_reason']).__name__"), "str");
  CHECK_REFUSED(run(program({"doctor", "--device", "0"}), no_gpu), 1, "");
}

TEST_CASE("doctor outlasts a child that hangs") {
  const Outcome outcome = run(program({"doctor", "--device", device_word(), "--timeout", "0.2"}),
                              with_fault("exporter hangs"));
  CHECK_EQ(outcome.status, 1);
  CHECK_HOLDS(outcome.out, "fails: the exporting process did not answer in 0.2 s");
}

TEST_CASE("doctor outlasts a child that dies") {
  const Outcome outcome = doctor(with_fault("importer dies"));
  CHECK_EQ(outcome.status, 1);
  CHECK_HOLDS(outcome.out, "the importing process died: Killed");
}

}  // namespace test
