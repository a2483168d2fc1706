#include <sys/stat.h>

#include <filesystem>

#include "cubes.hpp"
#include "system_calls.hpp"

namespace test {
namespace {

const std::string& right() {
  static const std::string bytes = small_cube().bytes;
  return bytes;
}

std::string wrong(uint64_t size = 60) { return pattern(size, 99); }

void check_found(const Files& files, const std::string& name) {
  const TemporaryFolder folder;
  write_files(folder, files);
  std::string names;
  for (const auto& file : files) names += " " + file.first;
  INFO(name, " among", names);
  CHECK_EQ(load(folder / name), small_cube());
}

TEST_CASE("a cube is found by the name of its header or of its data") {
  Keys pairs{{"x.hdr", "x"},           {"x.raw.hdr", "x.raw"},
             {"x.odd.hdr", "x.odd"},   {"X.HDR", "X.RAW"},
             {"x.HDR", "x.dat"},       {"x.Hdr", "x.Img"},
             {"x.BIL.HDR", "x.BIL"},   {"scan 1.5 été.hdr", "scan 1.5 été.raw"},
             {"v1.2.hdr", "v1.2"},     {"-x [1]*.hdr", "-x [1]*.cube"},
             {"\xE9.hdr", "\xE9.raw"}, {"x.raw.hdr", "x.raw.img"}};
  for (const std::string extension : {"raw", "dat", "img", "bin", "bil", "bip", "bsq", "hyspex"}) {
    pairs.emplace_back("x.hdr", "x." + extension);
  }
  for (const auto& [header, data] : pairs) {
    const Files files{{header, small_header()}, {data, right()}};
    check_found(files, header);
    check_found(files, data);
  }
}

TEST_CASE("a cube is found by a relative path, in a folder with a dot, and through links") {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  fs::create_directories(folder / "a.b/x.raw");
  write_files(folder, {{"a.b/x.hdr", small_header()}, {"a.b/x", right() + "tail"}});
  fs::create_symlink("a.b/x.hdr", folder / "link.hdr");
  fs::create_symlink("a.b/x", folder / "link.raw");
  fs::create_symlink("a.b/x", folder / "link.dat");
  const fs::path former = fs::current_path();
  fs::current_path(folder / "a.b");
  for (const char* path : {"x.hdr", "x", "./x", "../a.b/x", "../link.hdr", "../link.raw"}) {
    CHECK_EQ(load(path), small_cube());
  }
  fs::current_path(former);
}

TEST_CASE("among several files the data has the described size, then a usual extension") {
  const std::vector<Files> folders{
      {{"x.raw", wrong(61)}, {"x.dat", right()}, {"x", wrong(59)}},
      {{"x.raw", wrong(61)}, {"x.odd", right()}},
      {{"x.raw", right()}, {"x.odd", wrong()}},
      {{"x.raw", right() + "tail"}, {"x.odd", wrong(70)}},
      {{"x.raw", right() + "tail"}, {"x.png", wrong()}, {"x.JPG", wrong()}, {"x.xml", wrong()}},
      {{"x.odd", right()}, {"x.sta", wrong()}, {"x.log", wrong()}, {"x.hdr~", wrong()}},
      {{"x.odd", right()}, {"x.2.raw", wrong()}, {"x2.raw", wrong()}, {"x.odd.enp", wrong()}},
      {{"x.raw", right() + "tail"}, {"x.dat", wrong()}, {"x.dat.hdr", small_header()}},
  };
  for (Files files : folders) {
    files["x.hdr"] = small_header();
    check_found(files, "x.hdr");
  }
}

TEST_CASE("the header with the data's whole name wins") {
  const std::string other = replaced(small_header(), "= 12", "= 2");
  const Files files{
      {"x.raw", right()}, {"x.raw.hdr", small_header()}, {"x.hdr", other}, {"x.raw.dat", wrong()}};
  check_found(files, "x.raw");
  check_found(files, "x.raw.hdr");
}

TEST_CASE("a file with a header of its own is another's data only if both read it alike") {
  const std::string header = small_header();
  for (const std::string data : {"x.img", "x.2"}) {
    for (const std::string& other :
         {replaced(header, "bip", "bsq"), replaced(header, "= 12", "= 2"),
          header + "byte order = 1\n", header + "header offset = 2\n", std::string("damaged")}) {
      const TemporaryFolder folder;
      write_files(folder, {{"x.hdr", header}, {data, wrong()}, {data + ".hdr", other}});
      CHECK_FAILS(try_load(folder / "x.hdr"), FILE_NOT_FOUND, data + " belongs to", data + ".hdr");
    }
    check_found({{"x.hdr", header}, {data, right()}, {data + ".hdr", header + "a = 1\n"}}, "x.hdr");
  }
}

TEST_CASE("pictures, films and other containers are never the data, whatever their size") {
  for (const std::string name : {"x.avi", "x.MP4", "x.ppm", "x.pgm", "x.exr", "x.heic", "x.hdf",
                                 "x.hdf5", "x.he5", "x.rrd", "x.gpkg", "x.pix"}) {
    const TemporaryFolder folder;
    write_files(folder, {{"x.hdr", small_header()}, {name, wrong()}});
    CHECK_FAILS(try_load(folder / "x.hdr"), FILE_NOT_FOUND, name + " is in another format");
  }
}

TEST_CASE("doubtful data loads with a warning that names it") {
  Warnings warnings;
  const auto warned = [&](Files files) {
    files["x.hdr"] = small_header();
    check_found(files, "x.hdr");
    return warnings.take();
  };
  CHECK_EQ(warned({{"x.odd", right()}}), "");
  CHECK_EQ(warned({{"x.raw", right() + wrong(59)}}), "");
  CHECK_HOLDS(warned({{"x.odd", right() + "tail"}}), "x.odd is taken for the data");
  CHECK_HOLDS(warned({{"x.2", right()}, {"x.2.hdr", small_header()}}), "a header of its own");
  CHECK_HOLDS(warned({{"x.raw", right() + wrong()}}), "x.raw holds 120 bytes");
}

TEST_CASE("a file that is there but cannot be used is not called missing") {
  const TemporaryFolder folder;
  write_files(folder, {{"a.tif.hdr", small_header()},
                       {"a.tif", right()},
                       {"b.hdr", small_header()},
                       {"c.raw", right()}});
  std::filesystem::create_symlink("gone", folder / "b.raw");
  std::filesystem::create_symlink("gone", folder / "c.hdr");
  CHECK_FAILS(try_load(folder / "a.tif.hdr"), FILE_NOT_FOUND, "a.tif is in another format");
  CHECK_FAILS(try_load(folder / "b.hdr"), FILE_NOT_FOUND, "b.raw is a broken link");
  CHECK_FAILS(try_load(folder / "c.raw"), FILE_NOT_FOUND, "c.hdr is a broken link");
}

TEST_CASE("files that nothing tells apart are named in the error, and load by their own name") {
  for (const std::string rival : {"x.dat", "x.RAW", "x"}) {
    const TemporaryFolder folder;
    write_files(folder, {{"x.hdr", small_header()}, {"x.raw", right()}, {rival, wrong()}});
    CHECK_FAILS(try_load(folder / "x.hdr"), ARGUMENT, folder / "x.raw", folder / rival,
                "name the data file");
    CHECK_EQ(load(folder / "x.raw"), small_cube());
  }
}

TEST_CASE("a path that leads to no ENVI pair is refused with what is missing") {
  const TemporaryFolder folder;
  write_files(folder, {{"a.hdr", small_header()}, {"a.png", right()}, {"b.raw", right()}});
  CHECK_FAILS(try_load(folder / "a.hdr"), FILE_NOT_FOUND, "a.hdr has no data file");
  CHECK_FAILS(try_load(folder / "a.png"), UNSUPPORTED, "a.png", ".hdr");
  CHECK_FAILS(try_load(folder / "a.raw"), FILE_NOT_FOUND, "a.raw");
  CHECK_FAILS(try_load(folder / "b.raw"), FILE_NOT_FOUND, "b.hdr", "b.raw.hdr");
  CHECK_FAILS(try_load(folder / "b.hdr"), FILE_NOT_FOUND, "b.hdr");
  CHECK_FAILS(try_load(folder / "c/d.hdr"), FILE_NOT_FOUND, "c/d.hdr");
  CHECK_FAILS(try_load(folder.path()), ARGUMENT, "a folder");
  REQUIRE_EQ(mkfifo((folder / "pipe.hdr").c_str(), 0600), 0);
  CHECK_FAILS(try_load(folder / "pipe.hdr"), ARGUMENT, "pipe");
}

TEST_CASE("a usual pair is found without listing its folder") {
  const TemporaryFolder folder;
  write_files(folder, {{"a.hdr", small_header()},
                       {"a.dat", right()},
                       {"b.hdr", small_header()},
                       {"b.odd", right()}});
  REQUIRE_OK(try_load(folder / "a.hdr"));  // the driver lists folders as it starts
  const SystemCalls calls;
  for (const char* name : {"a.hdr", "a.dat", "b.odd"}) REQUIRE_OK(try_load(folder / name));
  CHECK_EQ(calls.folders_listed, 0);
  REQUIRE_OK(try_load(folder / "b.hdr"));
  CHECK_EQ(calls.folders_listed, 1);
}

}  // namespace
}  // namespace test
