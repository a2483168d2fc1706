#include <filesystem>

#include "cubes.hpp"

namespace test {
namespace {

using Names = std::vector<std::string>;

// Saves among other files. Exactly the given ones must be written, and each must load as the cube.
void check_destination(const Files& before, const std::string& name, const Names& written) {
  const TemporaryFolder folder;
  write_files(folder, before);
  std::string names;
  for (const auto& file : before) names += " " + file.first;
  INFO(name, " among", names);
  Cube cube = small_cube(2);
  cube.keys = {{"description", "new"}};
  REQUIRE_OK(save(cube, folder / name));

  Files untouched = before;
  Files after = files_in(folder.path());
  for (const auto& file : written) {
    CHECK_EQ(load(folder / file), cube);
    untouched.erase(file);
    after.erase(file);
  }
  CHECK((after == untouched));
}

// The message must hold the words.
void check_refused(const Files& before, const std::string& name, const std::string& words) {
  const TemporaryFolder folder;
  write_files(folder, before);
  CHECK_FAILS(save(small_cube(2), folder / name), ARGUMENT, words);
  CHECK((files_in(folder.path()) == before));
}

TEST_CASE("a saved header is plain ENVI") {
  const TemporaryFolder folder;
  Cube cube = small_cube();
  cube.wavelengths = {400, 500.25, 1000};
  cube.keys = {{"Sensor  Type", " Fenix "}};
  REQUIRE_OK(save(cube, folder / "x.hdr"));
  CHECK_EQ(read_file(folder / "x.hdr"),
           "ENVI\nsamples = 5\nlines = 2\nbands = 3\nheader offset = 0\nfile type = ENVI Standard\n"
           "data type = 12\ninterleave = bip\nbyte order = 0\n; data file extension: .raw\n"
           "wavelength = {\n 400, 500.25, 1000}\nwavelength units = Nanometers\n"
           "sensor type = Fenix\n");
  CHECK((read_file(folder / "x.raw") == cube.bytes));
}

TEST_CASE("an image of every type is saved in its own layout") {
  const TemporaryFolder folder;
  for (const auto& type : element_types()) {
    for (const int32_t layout : {0, 1, 2}) {
      const Cube cube{
          7, 5, 3, type.format, CUVIS_CUDA_LAYOUT_BIP, {}, {}, pattern(105 * type.size, 4)};
      Cube in_layout = cube;
      in_layout.layout = layout;
      in_layout.bytes = rearranged(cube, layout);
      REQUIRE_OK(save(in_layout, folder / "x.hdr"));
      CHECK((read_file(folder / "x.raw") == in_layout.bytes));
      CHECK_EQ(load(folder / "x.hdr"), cube);
    }
  }
}

TEST_CASE("the path of a save names the header or the data") {
  check_destination({}, "x.hdr", {"x.hdr", "x.raw"});
  check_destination({}, "X.HDR", {"X.HDR", "X.raw"});
  check_destination({}, "scan 1.5 é.hdr", {"scan 1.5 é.hdr", "scan 1.5 é.raw"});
  check_destination({}, "x.bil.hdr", {"x.bil.hdr", "x.bil"});
  check_destination({}, "x.dat", {"x.hdr", "x.dat"});
  check_destination({}, "x", {"x.hdr", "x"});
  check_destination({}, "scan.2024", {"scan.2024.hdr", "scan.2024"});
  check_destination({}, "x.a\nbands = 9", {"x.a\nbands = 9.hdr", "x.a\nbands = 9"});
  const std::string longest = repeated("x", 251);
  check_destination({}, longest + ".hdr", {longest + ".hdr", longest + ".raw"});
}

TEST_CASE("a save replaces the files of the cube that was there") {
  const std::string header = small_header();
  const std::string data = small_cube().bytes;
  for (const std::string name : {"x.dat", "x", "x.odd"}) {
    check_destination({{"x.hdr", header}, {name, data}}, "x.hdr", {"x.hdr", name});
    check_destination({{"x.HDR", header}, {name, data}}, name, {"x.HDR", name});
  }
  check_destination({{"x.hdr", header}, {"x", data + "tail"}}, "x.hdr", {"x.hdr", "x"});
  check_destination({{"x.hdr", "damaged"}, {"x.dat", data}}, "x.hdr", {"x.hdr", "x.dat"});
  check_destination({{"x.hdr", header}}, "x.dat", {"x.hdr", "x.dat"});
  check_destination({{"x.raw.hdr", header}, {"x.raw", data}}, "x.raw", {"x.raw.hdr", "x.raw"});
  for (const char* name : {"x.hdr", "x.raw.hdr", "x.raw"}) {
    check_destination({{"x.hdr", header}, {"x.raw.hdr", header}, {"x.raw", data}}, name,
                      {"x.hdr", "x.raw.hdr", "x.raw"});
  }
}

TEST_CASE("a save loads as itself beside stale files, and spares those of other cubes") {
  const std::string header = small_header();
  const std::string data = small_cube().bytes;
  check_destination({{"x.dat", data}, {"x", data}, {"x.png", data}}, "x.hdr", {"x.hdr", "x.raw"});
  check_destination({{"x.raw", data}}, "x", {"x.hdr", "x"});
  check_destination({{"x.raw.hdr", header}}, "x.hdr", {"x.hdr", "x.raw.hdr", "x.raw"});
  check_destination({{"x.hdr", header}, {"x.notes", "mine"}}, "x.hdr", {"x.hdr", "x.raw"});
  check_destination({{"x.hdr", header}, {"x.dat", data}}, "x.raw", {"x.raw.hdr", "x.raw"});
  check_destination({{"x.hdr", "#?RADIANCE"}}, "x.raw", {"x.raw.hdr", "x.raw"});
  check_destination({{"x.hdr", header}, {"x.dat.hdr", header}, {"x.dat", data}}, "x.hdr",
                    {"x.hdr", "x.raw"});

  const TemporaryFolder folder;
  const Files other{{"x.hdr", header}, {"x.dat", data}};
  write_files(folder, other);
  CHECK_FAILS(save(small_cube(2), folder / "x"), ARGUMENT, "x.hdr", "belongs to", "x.dat");
  CHECK((files_in(folder.path()) == other));
  REQUIRE_OK(save(small_cube(2), folder / "x.raw"));
  CHECK_EQ(load(folder / "x.hdr"), small_cube());
}

TEST_CASE("a save by the header's name overwrites no data but that header's own") {
  const std::string header = small_header();
  const std::string other = replaced(header, "bip", "bsq");
  const std::string data = small_cube().bytes;
  check_refused({{"x.raw", data}, {"x.raw.hdr", header}}, "x.hdr", "name x.raw to replace it");
  check_refused({{"x.raw", data}}, "x.hdr", "name x.raw to replace it");
  check_refused({{"x.hdr", other}, {"x.raw", data}, {"x.raw.hdr", header}}, "x.hdr", "name x.raw");
  check_refused({{"x.hdr", header}, {"x.bil", data}}, "x.bil.hdr", "name x.bil to replace it");
  check_destination({{"x.raw", data}}, "x.raw", {"x.hdr", "x.raw"});
}

TEST_CASE("a save over a header whose data is in doubt is refused with the files' names") {
  const std::string header = small_header();
  const std::string data = small_cube().bytes;
  for (const char* words : {"x.dat or ", "x.img; name the data file"}) {
    check_refused({{"x.hdr", header}, {"x.dat", data}, {"x.img", data}}, "x.hdr", words);
  }
  check_refused({{"x.hdr", header}, {"x.odd", data + "tail"}}, "x.hdr", "x.odd; name the data");
}

TEST_CASE("a save leaves no former header whose name differs only in case") {
  const std::string header = small_header();
  const std::string data = small_cube().bytes;
  check_refused({{"x.HDR", header}, {"x.raw", data}}, "x.hdr", "x.HDR, whose name");
  check_refused({{"x.hdr", header}, {"x.dat", data}}, "x.HDR", "x.hdr, whose name");
  check_refused({{"x.hdr", header}, {"x.HDR", header}, {"x.raw", data}}, "x.raw", "x.HDR, whose");

  const TemporaryFolder folder;
  write_files(folder, {{"x.HDR", header}, {"x.raw", data}});
  std::filesystem::create_symlink("x.HDR", folder / "x.hdr");
  CHECK_FAILS(save(small_cube(2), folder / "x.hdr"), ARGUMENT, "x.HDR, whose name");
}

TEST_CASE("a save removes what GDAL and ENVI noted of the former cube, and of no other") {
  const TemporaryFolder folder;
  write_files(folder, {{"x.hdr", small_header()}, {"x.dat", small_cube().bytes}});
  for (const char* name :
       {"x.dat.aux.xml", "x.dat.ovr", "x.dat.msk", "x.dat.enp", "x.sta", "x.png.aux.xml"}) {
    folder.write(name, "noted");
  }
  REQUIRE_OK(save(small_cube(2), folder / "x.raw"));
  CHECK_EQ(names_in(folder.path()).size(), 10);
  REQUIRE_OK(save(small_cube(2), folder / "x.hdr"));
  CHECK_EQ(names_in(folder.path()), Names{"x.dat", "x.hdr", "x.png.aux.xml", "x.raw", "x.raw.hdr"});
}

TEST_CASE("a file type other than the standard one survives a load and a save") {
  for (const std::string type : {"ENVI Classification", "ENVI Spectral Library"}) {
    const std::string line = "file type = " + type + "\n";
    const Cube cube = load_with_header(small_header() + line);
    CHECK_EQ(cube.keys, Keys{{"file type", type}});
    const TemporaryFolder folder;
    REQUIRE_OK(save(cube, folder / "x.hdr"));
    CHECK_HOLDS(read_file(folder / "x.hdr"), "header offset = 0\n" + line);
    CHECK_EQ(load(folder / "x.hdr"), cube);
  }
}

TEST_CASE("a saved pair still loads after it is renamed") {
  const TemporaryFolder folder;
  REQUIRE_OK(save(small_cube(), folder / "x.hdr"));
  std::filesystem::rename(folder / "x.hdr", folder / "y.hdr");
  std::filesystem::rename(folder / "x.raw", folder / "y.img");
  CHECK_EQ(load(folder / "y.hdr"), small_cube());
}

TEST_CASE("a measurement can be saved over the file that it was loaded from") {
  const TemporaryFolder folder;
  write_files(folder, {{"x.hdr", small_header() + "header offset = 3\n"},
                       {"x.dat", "abc" + small_cube().bytes}});
  const Mesu measurement = load_measurement(folder / "x.hdr");
  REQUIRE_OK(cuvis_cuda_measurement_save(measurement, (folder / "x.hdr").c_str(), nullptr));
  CHECK_EQ(names_in(folder.path()), Names{"x.dat", "x.hdr"});
  CHECK_EQ(load(folder / "x.hdr"), small_cube());
}

TEST_CASE("a path that cannot hold a cube is refused, and nothing is written") {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder / "taken.hdr");
  const Cube cube = small_cube();
  CHECK_FAILS(save(cube, folder / "missing/x.hdr"), FILE_NOT_FOUND, "missing/x.");
  CHECK_FAILS(save(cube, folder / ""), ARGUMENT, "no file name");
  CHECK_FAILS(save(cube, folder / "taken.hdr"), ARGUMENT, "taken.hdr is a folder");
  CHECK_FAILS(save(cube, folder / "taken.raw"), ARGUMENT, "taken.hdr is a folder");
  CHECK_FAILS(save(cube, folder / "x.png"), ARGUMENT, "x.png", ".hdr");
  CHECK_FAILS(save(cube, folder / "x.cu3s"), ARGUMENT, "x.cu3s", ".hdr");
  CHECK_FAILS(save(cube, folder / repeated("x", 253)), SYSTEM, "too long");
  CHECK_EQ(names_in(folder.path()), Names{"taken.hdr"});
}

TEST_CASE("metadata that a header cannot hold is refused by its key") {
  const TemporaryFolder folder;
  const auto refused = [&](const Keys& keys, const std::string& named) {
    Cube cube = small_cube();
    cube.wavelengths = {400, 500, 600};
    cube.keys = keys;
    CHECK_FAILS(save(cube, folder / "x.hdr"), ARGUMENT, "key \"" + named, "cannot be saved");
  };
  for (const char* value : {"a\nbyte order = 1", "a\rbands = 1", "{a}\nbands = 1", "{a",
                            "{a\nb = 1", "a}\nb = {", "two\nlines"}) {
    refused({{"note", value}, {"after", "{1}"}}, "note");
  }
  for (const char* key : {"a = b", ";a", "#a", "{a", "file compression:1", "wavelength units"}) {
    refused({{key, "1"}}, key);
  }
  refused({{"file type", "GeoTIFF"}}, "file type");
  refused({{"a\nbands", "1"}}, "a");
  refused({{" ", "1"}}, "");
  refused({{"a b", "1"}, {"a  b", "2"}}, "a  b");
  refused({{"first", "{ { }"}, {"second", "}"}}, "first");

  Cube cube = small_cube();
  cube.keys = {{"note", repeated("x", 16 * kMiB)}};
  CHECK_FAILS(save(cube, folder / "x.hdr"), LIMIT, "16,777,216");
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("a value that GDAL would misread is saved with other line breaks and no other change") {
  const TemporaryFolder folder;
  Cube cube = small_cube();
  const std::string list = "{" + repeated("1.25,", 5000) + "1}";
  cube.keys = {{"nested", "{\n{a}\nbands = 1\n}"}, {"list", list}};
  REQUIRE_OK(save(cube, folder / "x.hdr"));
  const Cube loaded = load(folder / "x.hdr");
  REQUIRE_EQ(loaded.keys.size(), 2);
  CHECK_EQ(loaded.keys[0].second, "{\n{a} bands = 1 }");
  CHECK((replaced(loaded.keys[1].second, "\n", "") == list));
  REQUIRE_OK(save(loaded, folder / "x.hdr"));
  CHECK_EQ(load(folder / "x.hdr"), loaded);
}

}  // namespace
}  // namespace test
