// Loads and saves while other programs use the same files and folders.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "cubes.hpp"
#include "system_calls.hpp"

namespace test {
namespace {

using Report = std::function<int(uint64_t done)>;

template <class Options>
Options reporting_to(Report& report) {
  return {.struct_size = sizeof(Options),
          .progress = [](uint64_t done, uint64_t,
                         void* user) { return (*static_cast<Report*>(user))(done); },
          .progress_user = &report};
}

// Does something to the folder after the load has opened its files, and before it reads them.
CUVIS_STATUS load_disturbed_by(const std::string& path, const std::function<void()>& disturb) {
  Report report = [&](uint64_t done) {
    if (done == 0) disturb();
    return 0;
  };
  const auto options = reporting_to<cuvis_cuda_load_options_t>(report);
  return try_load(path, &options);
}

TEST_CASE("a load fails if its data is overwritten in place or grows meanwhile") {
  for (const std::string interleave : {"bip", "bsq"}) {
    for (const auto place : {std::ios::in, std::ios::app}) {
      const TemporaryFolder folder;
      const std::string data = folder.write("x.raw", small_cube().bytes);
      // The write must show, however coarse the file system's clock is.
      std::filesystem::last_write_time(
          data, std::filesystem::last_write_time(data) - std::chrono::hours(1));
      const std::string header = folder.write("x.hdr", replaced(small_header(), "bip", interleave));
      CHECK_FAILS(load_disturbed_by(header, [&] { std::ofstream(data, place) << "new"; }), SYSTEM,
                  "x.raw changed while it was being read");
    }
  }
}

TEST_CASE("a load fails if its header is overwritten in place meanwhile") {
  const TemporaryFolder folder;
  const std::string path = folder / "x.hdr";
  REQUIRE_OK(save(small_cube(), path));
  CHECK_FAILS(load_disturbed_by(path, [&] { std::ofstream(path) << small_header(); }), SYSTEM,
              "x.hdr changed");
}

TEST_CASE("a load goes on if a save replaces its files meanwhile") {
  const TemporaryFolder folder;
  const std::string path = folder / "x.hdr";
  REQUIRE_OK(save(small_cube(), path));
  CHECK_EQ(
      error_of(load_disturbed_by(path, [&] { CHECK_EQ(error_of(save(small_cube(2), path)), ""); })),
      "");
}

TEST_CASE("a save does not wait for another program's lock on the folder") {
  const TemporaryFolder folder;
  const int locked = open(folder.path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const struct flock whole{.l_type = F_RDLCK};
  REQUIRE_EQ(flock(locked, LOCK_EX), 0);
  REQUIRE_EQ(fcntl(locked, F_OFD_SETLK, &whole), 0);
  std::vector<uint64_t> reports;
  Report report = [&](uint64_t done) {
    reports.push_back(done);
    return 0;
  };
  const auto options = reporting_to<cuvis_cuda_save_options_t>(report);
  SystemCalls calls;
  CHECK_EQ(error_of(save(small_cube(), folder / "x.hdr", &options)), "");
  CHECK_EQ(calls.sleeps, 0);
  CHECK_EQ(reports, std::vector<uint64_t>{0, 60});
  close(locked);
}

TEST_CASE("a save that waits for another can be cancelled") {
  const TemporaryFolder folder;
  int reports = 0;
  Report report = [&](uint64_t done) { return done == 0 && ++reports == 3 ? 1 : 0; };
  const auto options = reporting_to<cuvis_cuda_save_options_t>(report);
  std::string error;
  SystemCalls calls;
  calls.before_rename = [&] {
    if (reports > 0) return 0;
    std::jthread([&] { error = error_of(save(small_cube(2), folder / "y.hdr", &options)); }).join();
    return 0;
  };
  REQUIRE_OK(save(small_cube(), folder / "x.hdr"));
  CHECK_HOLDS(error, "cancelled after 0 of 60 bytes");
  CHECK_EQ(names_in(folder.path()), std::vector<std::string>{"x.hdr", "x.raw"});
}

}  // namespace
}  // namespace test
