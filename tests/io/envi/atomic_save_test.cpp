#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "cubes.hpp"
#include "support/process.hpp"
#include "system_calls.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

// As long as the small cube, so that no check of sizes can tell a mixed pair from a right one.
Cube other_cube(uint64_t seed) {
  Cube cube = small_cube(seed);
  std::swap(cube.width, cube.height);
  return cube;
}

struct Replacement {
  Files before;
  std::string name;
};

std::vector<Replacement> replacements() {
  const std::string header = small_header();
  const std::string data = small_cube().bytes;
  return {{{}, "x.hdr"},
          {{{"x.hdr", header}, {"x.raw", data}}, "x.hdr"},
          {{{"x.hdr", header}, {"x.raw.hdr", header}, {"x.raw", data}}, "x.raw"},
          {{{"x.hdr", header}, {"x.raw", data}, {"x.raw.aux.xml", "a"}, {"x.sta", "b"}}, "x.hdr"},
          {{{"x.hdr", header}, {"x.dat", data}}, "x.raw"}};
}

unsigned mode_of(const std::string& path) {
  return static_cast<unsigned>(fs::status(path).permissions());
}

TEST_CASE("a save that fails at any step leaves the folder as it was") {
  for (const bool hides_proc : {false, true}) {
    for (const auto& [before, name] : replacements()) {
      const TemporaryFolder folder;
      write_files(folder, before);
      SystemCalls calls;
      calls.hides_proc = hides_proc;
      int failing = 0;
      for (;; ++failing) {
        int step = 0;
        calls.before_rename = [&] { return step++ == failing ? EIO : 0; };
        const auto status = save(other_cube(2), folder / name);
        if (status == status_ok) break;
        REQUIRE_GT(step, failing);
        CHECK_FAILS(status, SYSTEM, "Input/output error");
        CHECK((files_in(folder.path()) == before));
      }
      CHECK_GE(failing, 4);
      CHECK_EQ(load(folder / name), other_cube(2));
      CHECK(names_in(folder.path()).front().starts_with("x."));
    }
  }
}

TEST_CASE("a crash at any step of a save would leave no header beside the wrong data") {
  for (const auto& [before, name] : replacements()) {
    const TemporaryFolder folder;
    write_files(folder, before);
    std::vector<Files> moments;
    {
      SystemCalls calls;
      calls.before_rename = [&] {
        moments.push_back(files_in(folder.path()));
        return 0;
      };
      REQUIRE_OK(save(other_cube(2), folder / name));
    }
    CHECK_GE(moments.size(), 4);
    for (const Files& moment : moments) {
      const TemporaryFolder remains;
      write_files(remains, moment);
      for (const auto& file : moment) {
        if (try_load(remains / file.first) != status_ok) continue;
        const Cube cube = load(remains / file.first);
        CHECK((cube == small_cube() || cube == other_cube(2)));
      }
    }
  }
}

// A measurement whose images all hold the small cube's bytes of that seed.
Mesu with_companions(const std::vector<std::string>& keys, uint64_t seed) {
  const TemporaryFolder folder;
  REQUIRE_OK(save(small_cube(seed), folder / "x.hdr"));
  Mesu measurement = load_measurement(folder / "x.hdr");
  Mem image;
  REQUIRE_OK(cuvis_cuda_measurement_get_image(measurement, "cube", image.out()));
  for (const auto& key : keys) {
    REQUIRE_OK(cuvis_cuda_measurement_put_image(measurement, key.c_str(), image));
  }
  return measurement;
}

TEST_CASE("a save of several images that fails or crashes at any step mixes no two measurements") {
  const TemporaryFolder folder;
  const std::string path = folder / "x.hdr";
  REQUIRE_OK(
      cuvis_cuda_measurement_save(with_companions({"pan", "dark"}, 1), path.c_str(), nullptr));
  const Files before = files_in(folder.path());
  const Mesu next = with_companions({"pan", "white"}, 2);
  SystemCalls calls;
  int failing = 0;
  for (;; ++failing) {
    int step = 0;
    calls.before_rename = [&] {
      if (fs::exists(path)) {
        CHECK_EQ(error_of(try_load(path)), "");
        CHECK_EQ(load(folder / "x.pan.hdr"), load(path));
      }
      return step++ == failing ? EIO : 0;
    };
    if (cuvis_cuda_measurement_save(next, path.c_str(), nullptr) == status_ok) break;
    REQUIRE_GT(step, failing);
    CHECK((files_in(folder.path()) == before));
  }
  CHECK_GE(failing, 14);
  CHECK_EQ(load(folder / "x.white.hdr"), small_cube(2));
}

TEST_CASE("former files that a failed save cannot put back are kept, and named in a warning") {
  const TemporaryFolder folder;
  REQUIRE_OK(save(small_cube(), folder / "x.hdr"));
  Warnings warnings;
  SystemCalls calls;
  int step = 0;
  calls.before_rename = [&] { return step++ < 2 ? 0 : EIO; };
  CHECK_FAILS(save(other_cube(2), folder / "x.hdr"), SYSTEM, "Input/output error");
  const std::string warned = warnings.take();
  const Files kept = files_in(folder.path());
  REQUIRE_EQ(kept.size(), 2);
  for (const auto& file : kept) CHECK_HOLDS(warned, file.first);
  CHECK(
      (kept.begin()->second == small_cube().bytes || kept.rbegin()->second == small_cube().bytes));
}

TEST_CASE("saves and loads of one path at once never mix two cubes") {
  const TemporaryFolder folder;
  const std::string path = folder / "x.hdr";
  REQUIRE_OK(save(small_cube(), path));
  const auto save_often = [&](const Cube& cube) {
    for (int count = 0; count < 30; ++count) CHECK_EQ(error_of(save(cube, path)), "");
  };
  {
    const std::jthread first(save_often, small_cube());
    const std::jthread second(save_often, other_cube(2));
    for (int count = 0; count < 1000; ++count) {
      Mesu measurement;
      if (cuvis_cuda_measurement_load(path.c_str(), device(), nullptr, measurement.out()) !=
          status_ok) {
        continue;
      }
      Mem image;
      REQUIRE_OK(cuvis_cuda_measurement_get_image(measurement, "cube", image.out()));
      CHECK_EQ(description_of(image).width == 5, contents(image) == small_cube().bytes);
    }
  }
  const Cube last = load(path);
  CHECK((last == small_cube() || last == other_cube(2)));
  CHECK_EQ(names_in(folder.path()).size(), 2);
}

TEST_CASE("saves of one path at once keep its files private") {
  const TemporaryFolder folder;
  const std::string path = folder / "x.hdr";
  REQUIRE_OK(save(small_cube(), path));
  for (const char* name : {"x.hdr", "x.raw"}) fs::permissions(folder / name, fs::perms{0600});
  const auto save_often = [&] {
    for (int count = 0; count < 30; ++count) CHECK_EQ(error_of(save(small_cube(), path)), "");
  };
  {
    std::array<std::jthread, 4> savers;
    for (auto& saver : savers) saver = std::jthread(save_often);
  }
  for (const char* name : {"x.hdr", "x.raw"}) CHECK_EQ(mode_of(folder / name), 0600);
}

TEST_CASE("saved files have the permissions of the umask, or of the files that they replace") {
  const mode_t former_mask = umask(027);
  for (const bool hides_proc : {false, true}) {
    const TemporaryFolder folder;
    SystemCalls calls;
    calls.hides_proc = hides_proc;
    REQUIRE_OK(save(small_cube(), folder / "x.hdr"));
    CHECK_EQ(mode_of(folder / "x.hdr"), 0640);
    CHECK_EQ(mode_of(folder / "x.raw"), 0640);
    fs::permissions(folder / "x.hdr", fs::perms{0666});
    fs::permissions(folder / "x.raw", fs::perms{0600});
    REQUIRE_OK(save(small_cube(2), folder / "x.hdr"));
    CHECK_EQ(mode_of(folder / "x.hdr"), 0666);
    CHECK_EQ(mode_of(folder / "x.raw"), 0600);
  }
  umask(former_mask);
}

TEST_CASE("a replaced file keeps its access list") {
  constexpr const char* kName = "system.posix_acl_access";
  // The version, then for each entry its tag and rights, and a user: the owner and user 1234 may
  // read and write, and the group nothing.
  constexpr uint32_t kNone = UINT32_MAX;
  const std::array<uint32_t, 11> list{2,     0x60001, kNone, 0x60002, 1234, 0x4,
                                      kNone, 0x60010, kNone, 0x20,    kNone};
  const TemporaryFolder folder;
  const std::string data = folder / "x.raw";
  REQUIRE_OK(save(small_cube(), folder / "x.hdr"));
  SKIP_UNLESS(setxattr(data.c_str(), kName, list.data(), sizeof list, 0) == 0,
              "needs a file system with access lists");
  REQUIRE_OK(save(small_cube(2), folder / "x.hdr"));
  std::array<uint32_t, 11> kept{};
  CHECK(getxattr(data.c_str(), kName, kept.data(), sizeof kept) == sizeof kept);
  CHECK(kept == list);
}

TEST_CASE("a write-protected cube is not replaced") {
  SKIP_UNLESS(geteuid() != 0, "root may write any file");
  const TemporaryFolder folder;
  REQUIRE_OK(save(small_cube(), folder / "x.hdr"));
  fs::permissions(folder / "x.raw", fs::perms{0444});
  CHECK_FAILS(save(small_cube(2), folder / "x.hdr"), PERMISSION, "x.raw");
  CHECK_EQ(load(folder / "x.hdr"), small_cube());
}

TEST_CASE("a save past the limit on the size of files fails, and the process lives") {
  const TemporaryFolder folder;
  const Cube large{.width = 512, .height = 512, .channels = 2, .bytes = pattern(kMiB, 2)};
  REQUIRE_OK(save(large, folder / "x.hdr"));
  const Mesu measurement = load_measurement(folder / "x.hdr");
  rlimit former{};
  REQUIRE_EQ(getrlimit(RLIMIT_FSIZE, &former), 0);
  const rlimit lowered{kMiB - 1, former.rlim_max};
  REQUIRE_EQ(setrlimit(RLIMIT_FSIZE, &lowered), 0);
  const auto status = cuvis_cuda_measurement_save(measurement, (folder / "y.hdr").c_str(), nullptr);
  REQUIRE_EQ(setrlimit(RLIMIT_FSIZE, &former), 0);
  CHECK_FAILS(status, SYSTEM, "y.raw", "ulimit -f");
  CHECK_EQ(names_in(folder.path()).size(), 2);
}

TEST_CASE("a save to a full disk says so, and leaves the former cube") {
  const TemporaryFolder mount_point;
  Process holder({"sh", "-c", R"(unshare -Urm sh -c "$0" "$1" || echo refused)",
                  R"(mount -t tmpfs -o size=256k none "$0" && echo $$ && exec cat)",
                  mount_point.path()});
  const std::string pid = holder.read_line();
  const std::string folder = "/proc/" + pid + "/root" + mount_point.path();
  SKIP_UNLESS(access(folder.c_str(), W_OK) == 0, "may not mount a small file system");

  REQUIRE_OK(save(small_cube(), folder + "/x.hdr"));
  const Files before = files_in(folder);
  const Cube large{.width = 512, .height = 512, .channels = 2, .bytes = pattern(kMiB, 2)};
  Cube wordy = small_cube(2);
  wordy.keys = {{"note", repeated("x", kMiB)}};
  for (const bool hides_proc : {false, true}) {
    SystemCalls calls;
    calls.hides_proc = hides_proc;
    CHECK_FAILS(save(large, folder + "/x.hdr"), SYSTEM, "x.raw", "No space left");
    CHECK_FAILS(save(wordy, folder + "/x.hdr"), SYSTEM, "x.hdr", "No space left");
    CHECK((files_in(folder) == before));
  }
  REQUIRE_OK(save(small_cube(3), folder + "/x.hdr"));
  CHECK_EQ(load(folder + "/x.hdr"), small_cube(3));
}

}  // namespace
}  // namespace test
