// A socket folder that changes, or that others use, under a live process.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <atomic>

#include "channel/channels.hpp"

using namespace test;

namespace {

class SocketFolder : public TemporaryFolder {
 public:
  SocketFolder() { REQUIRE(setenv("CUVIS_CUDA_SOCKET_DIR", path().c_str(), 1) == 0); }

  void make_again() const {
    std::filesystem::remove_all(path());
    std::filesystem::create_directory(path());
  }
};

std::atomic<int> files_locked = 0;
std::atomic<int> folders_locked = 0;

}  // namespace

// Takes the C library's place in this program, and counts the attempts.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" int flock(int file, int operation) noexcept {
  struct stat status{};
  ++(fstat(file, &status) == 0 && S_ISDIR(status.st_mode) ? folders_locked : files_locked);
  return static_cast<int>(syscall(SYS_flock, file, operation));
}

TEST_CASE("an export can be opened after the socket folder was made again") {
  NEEDS_OWN_PROCESS();
  const SocketFolder folder;
  const Mem old = buffer_of(pattern(4096, 1));
  const Exported earlier(old);
  for (const bool of_new_buffer : {true, false}) {
    folder.make_again();
    CHECK(has(Remote().open(earlier.descriptor), "lost its socket file"));
    const Exported later = of_new_buffer ? Exported(buffer_of(pattern(4096, 1))) : Exported(old);
    Remote importer;
    REQUIRE(importer.open(later.descriptor) == "ok");
    CHECK(importer.holds(1));
    CHECK(importer.open(earlier.descriptor) == "ok");
  }
}

TEST_CASE("an export names a socket folder that has gone, and works when it is back") {
  NEEDS_OWN_PROCESS();
  const SocketFolder folder;
  const Mem mem = buffer_of(pattern(4096, 1));
  std::ignore = Exported(mem);
  std::filesystem::remove_all(folder.path());
  Ipc ipc;
  CHECK_FAILS(cuvis_cuda_ipc_handle_create(mem, kAuto, ipc.out()), FILE_NOT_FOUND, folder.path(),
              "CUVIS_CUDA_SOCKET_DIR");
  folder.make_again();
  CHECK(Remote().open(Exported(mem).descriptor) == "ok");
}

TEST_CASE("a new channel works after the socket folder was made again, and outlives the old one") {
  NEEDS_OWN_PROCESS();
  const SocketFolder folder;
  Pub old = make_publisher();
  folder.make_again();
  const Pub successor = make_publisher();
  CHECK(names_in(folder.path()).size() == 2);  // the channel's socket, and that of its slots
  old.reset();
  REQUIRE(names_in(folder.path()).size() == 2);
  const Sub subscriber = subscribe(kEvery);
  CHECK(status_of(successor).subscribers == 1);
}

TEST_CASE("a publisher takes no lock on the socket folder, and leaves no file of its own lock") {
  NEEDS_OWN_PROCESS();
  const SocketFolder folder;
  const int held = ::open(folder.path().c_str(), O_RDONLY | O_CLOEXEC);
  REQUIRE(flock(held, LOCK_EX) == 0);
  files_locked = 0;
  folders_locked = 0;
  const Pub publisher = make_publisher();
  CHECK(files_locked.load() > 0);  // so the library's calls are among those counted
  CHECK(folders_locked.load() == 0);
  CHECK(names_in(folder.path()).size() == 2);
  close(held);
}

TEST_CASE("a name that another process is claiming is refused, and free once that has died") {
  NEEDS_OWN_PROCESS();
  const SocketFolder folder;
  const std::string lock = folder.write(std::string(".lock-cuvis_cuda.channel-") + channel(), "");
  const int held = ::open(lock.c_str(), O_RDONLY | O_CLOEXEC);
  REQUIRE(flock(held, LOCK_EX) == 0);
  Pub publisher;
  CHECK_FAILS(try_publisher(publisher), IN_USE, "already has a publisher");
  close(held);
  REQUIRE_OK(try_publisher(publisher));
  CHECK_FALSE(std::filesystem::exists(lock));
}
