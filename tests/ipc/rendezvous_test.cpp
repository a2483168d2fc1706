#include <unistd.h>

#include "support/sharing.hpp"

using namespace test;

namespace {

constexpr int kHost = CUVIS_CUDA_DEVICE_HOST;

std::string kind(int number) { return std::to_string(number) + " "; }

}  // namespace

TEST_CASE("processes in separate PID and network namespaces meet in a shared folder") {
  SKIP_UNLESS(can_contain(), "needs the right to create namespaces");
  const TemporaryFolder folder;
  const Words shared{"CUVIS_CUDA_SOCKET_DIR=" + folder.path()};
  Remote exporter(shared, in_container());
  Remote same_pid(shared, in_container());
  Words as_second_process = in_container();
  as_second_process.insert(as_second_process.end(), {"sh", "-c", "\"$0\"; true"});
  Remote importer(shared, as_second_process);
  for (const int backend : backends()) {
    CAPTURE(backend);
    const Descriptor descriptor = exporter.share(backend, 4096, 1);
    CHECK(descriptor.exporter_pid == 1);
    REQUIRE(importer.open(descriptor) == "ok");
    CHECK(importer.holds(1));
    const std::string answer = same_pid.open(descriptor);
    CHECK_MESSAGE(
        has(answer, backend == CUVIS_CUDA_IPC_BACKEND_LEGACY ? "this process's pid (1)" : "ok"),
        answer);
    CHECK_FAILS(try_open(descriptor), UNREACHABLE, "@cuvis_cuda-", "CUVIS_CUDA_SOCKET_DIR");
  }
}

TEST_CASE("an export opens where its process may not be traced") {
  SKIP_UNLESS(run({"setpriv", "--bounding-set=-sys_ptrace", "true"}).status == 0 || geteuid() != 0,
              "root needs setpriv to give up tracing");
  Remote exporter;
  Remote importer({}, geteuid() == 0 ? Words{"setpriv", "--bounding-set=-sys_ptrace"} : Words{});
  REQUIRE(exporter.ask("forbid_tracing") == "ok");
  for (const int backend : backends()) {
    CAPTURE(backend);
    REQUIRE(importer.open(exporter.share(backend, 4096, 1)) == "ok");
    CHECK(importer.holds(1));
  }
  if (on_host()) return;
  // The vendor's descriptor, which has only pidfd_getfd to go by, shows that tracing is denied.
  const auto vendors = from_hex<Descriptor>(
      exporter.ask("share_as_vendor", int{CUVIS_CUDA_IPC_BACKEND_VMM}, 2 * kMiB, 0, 1));
  const std::string refusal = importer.open(vendors);
  CHECK_MESSAGE(refusal.starts_with(kind(CUVIS_CUDA_ERROR_PERMISSION)), refusal);
  CHECK(has(refusal, "pass its file descriptor"));
}

TEST_CASE("a socket folder may have a long path, and keeps no sockets of ended processes") {
  const TemporaryFolder top;
  const std::string folder = top / std::string(120, 'x');
  std::filesystem::create_directory(folder);
  const Words shared{"CUVIS_CUDA_SOCKET_DIR=" + folder};
  Remote killed(shared);
  killed.share(kAuto, 8, 1, kHost);
  killed.kill();
  REQUIRE(names_in(folder).size() == 1);

  Remote exporter(shared);
  Remote importer(shared);
  REQUIRE(importer.open(exporter.share(kAuto, 8, 2, kHost)) == "ok");
  CHECK(importer.holds(2));
  REQUIRE(names_in(folder).size() == 1);
  CHECK(std::filesystem::status(folder + "/" + names_in(folder)[0]).permissions() ==
        std::filesystem::perms{01666});
  CHECK(exporter.finish().status == 0);
  CHECK(names_in(folder).empty());
}

TEST_CASE("a bad socket folder or list of users is named") {
  const auto refusal_with = [](const std::string& variable) {
    return Remote({variable}).ask("share", kHost, kAuto, 8, 1);
  };
  CHECK(has(refusal_with("CUVIS_CUDA_SOCKET_DIR=/no/such/folder"), "check CUVIS_CUDA_SOCKET_DIR"));
  CHECK(has(refusal_with("CUVIS_CUDA_TRUSTED_UIDS=1000,camera"), "holds \"camera\""));
}

TEST_CASE("each end refuses another user, until that user is listed") {
  SKIP_UNLESS(geteuid() == 0, "needs root to become other users");
  const auto open_between = [](const std::string& exporter_trusts,
                               const std::string& importer_trusts) {
    Remote exporter({"CUVIS_CUDA_TRUSTED_UIDS=" + exporter_trusts});
    Remote importer({"CUVIS_CUDA_TRUSTED_UIDS=" + importer_trusts});
    REQUIRE(exporter.ask("become", 4001) == "ok");
    REQUIRE(importer.ask("become", 4002) == "ok");
    return importer.open(exporter.share(kAuto, 8, 1, kHost));
  };
  for (const std::string& refusal : {open_between("", "4001"), open_between("4002", "")}) {
    CAPTURE(refusal);
    CHECK(refusal.starts_with(kind(CUVIS_CUDA_ERROR_PERMISSION)));
    CHECK(
        (has(refusal, "4001") && has(refusal, "4002") && has(refusal, "CUVIS_CUDA_TRUSTED_UIDS")));
  }
  CHECK(open_between("7, 4002", "4001") == "ok");
}

TEST_CASE("an importer that numbers its GPUs differently finds the right one") {
  int count = 0;
  if (!on_host()) REQUIRE_OK(cuvis_cuda_device_get_count(&count));
  SKIP_UNLESS(count >= 2, "needs two GPUs");
  auto first = sized<cuvis_cuda_device_properties_t>();
  REQUIRE_OK(cuvis_cuda_device_get_properties(0, &first));
  Remote reordered({"CUDA_VISIBLE_DEVICES=1,0"});
  Remote blind({"CUDA_VISIBLE_DEVICES=1"});
  for (const int backend : backends()) {
    CAPTURE(backend);
    const Exported exported(buffer_of(pattern(4096, 1), backend));
    REQUIRE(reordered.open(exported.descriptor) == "ok");
    CHECK(reordered.ask("device") == "1");
    CHECK(reordered.holds(1));
    CHECK(has(blind.open(exported.descriptor), first.uuid));
  }
}

TEST_CASE("an importer that sees no GPU names the one that it misses") {
  NEEDS_CUDA();
  auto gpu = sized<cuvis_cuda_device_properties_t>();
  REQUIRE_OK(cuvis_cuda_device_get_properties(0, &gpu));
  Remote importer({"CUDA_VISIBLE_DEVICES="});
  const std::string refusal = importer.open(Exported(allocate(8)).descriptor);
  CAPTURE(refusal);
  CHECK(refusal.starts_with(kind(CUVIS_CUDA_ERROR_NOT_AVAILABLE)));
  CHECK((has(refusal, gpu.uuid) && has(refusal, "CUDA_VISIBLE_DEVICES")));
  CHECK(counters().leased_bytes == 0);
}
