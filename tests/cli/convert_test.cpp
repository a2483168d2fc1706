#include <csignal>
#include <cstring>
#include <filesystem>

#include "cli/channel.hpp"

namespace test {
namespace {

using Counts = std::vector<uint16_t>;
using Floats = std::vector<float>;

template <class Element>
std::vector<Element> elements_of(const std::string& bytes) {
  std::vector<Element> elements(bytes.size() / sizeof(Element));
  std::memcpy(elements.data(), bytes.data(), elements.size() * sizeof(Element));
  return elements;
}

// A scene of 2 x 3 x 3, in which each value spells its line, column and band, counted from 1.
struct Studio {
  std::string write(const std::string& name, size_t width, const Counts& values,
                    const std::string& more_header = "") const {
    folder.write(name + ".raw", {reinterpret_cast<const char*>(values.data()), 2 * values.size()});
    return folder.write(name + ".hdr", "ENVI\nbands = 3\ndata type = 12\ninterleave = bip\n" +
                                           ("samples = " + std::to_string(width)) + "\nlines = " +
                                           std::to_string(values.size() / width / 3) + "\n" +
                                           more_header);
  }
  // A reference that is even along each line.
  std::string lines_of(const std::string& name, const Counts& levels) const {
    Counts values;
    for (const uint16_t level : levels) values.insert(values.end(), 6, level);
    return write(name, 2, values);
  }
  Words command(Words options, const std::string& output = "out.hdr") const {
    options.insert(options.begin(), {"convert", scene, folder / output, "--device", device_word()});
    return program(options);
  }
  template <class Element = uint16_t>
  std::vector<Element> converted(const Words& options) const {
    const Outcome outcome = run(command(options));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return elements_of<Element>(read_file(folder / "out.raw"));
  }
  std::string header() const { return read_file(folder / "out.hdr"); }

  TemporaryFolder folder;
  Counts counts{111, 112, 113, 121, 122, 123, 211, 212, 213,
                221, 222, 223, 311, 312, 313, 321, 322, 323};
  std::string scene = write("scene", 2, counts, "wavelength = {460, 550, 640}\n");
};

}  // namespace

TEST_CASE("convert writes and reads .npy in the given axes, and TIFF") {
  Studio studio;
  REQUIRE(run(studio.command({"--output-axes=chw"}, "a.npy")).status == 0);
  studio.scene = studio.folder / "a.npy";
  CHECK_HOLDS(run(program({"info", studio.scene})).out, "3 x 3 x 2");
  CHECK_HOLDS(run(program({"info", studio.scene, "--axes=chw"})).out, "2 x 3 x 3");
  CHECK_REFUSED(run(studio.command({"--axes=chw", "--deflate"})), 1, "only TIFF is compressed");
  REQUIRE(run(studio.command({"--axes=chw", "--deflate"}, "b.tif")).status == 0);
  studio.scene = studio.folder / "b.tif";
  CHECK(studio.converted({}) == studio.counts);
}

TEST_CASE("convert takes the white's dark, its certificate and the exposure ratio") {
  Studio studio;
  studio.scene = studio.write("lit", 1, {30, 50, 90}, "wavelength = {460, 550, 640}\ntint = 8\n");
  Words options{"--dark",       studio.write("dark", 1, {10, 10, 10}),
                "--white",      studio.write("white", 1, {42, 42, 42}, "tint = 2\n"),
                "--white-dark", studio.write("own", 1, {2, 2, 2})};
  CHECK_REFUSED(run(studio.command(options)), 1, "the headers suggest is 0.25");
  options.insert(options.end(), {"--exposure-ratio=0.25", "--white-reflectance", "0.5"});
  CHECK(studio.converted<float>(options) == Floats{0.0625, 0.125, 0.25});
  options.back() = studio.folder.write("panel.dat", "nm\t%\n460\t100\n550\t50\n640\t25\n");
  CHECK(studio.converted<float>(options) == Floats{0.125, 0.125, 0.125});
  CHECK_REFUSED(run(studio.command(options, "panel.dat")), 1, "would replace the certificate");
  CHECK_REFUSED(run(studio.command({"--exposure-ratio=2"})), 2, "need --white");
}

TEST_CASE("convert runs a file's steps, and saves a class map with the flags beside it") {
  const Studio studio;
  const std::string steps = studio.folder.write("sorter.dat", R"({
    "format": "cuvis_cuda steps", "version": 1, "steps": [
      {"step": "matrix", "values": [[0, 0, 0], [1, 0, 0]], "bias": [200, 0]},
      {"step": "argmax", "names": ["dim", "bright"]}]})");
  CHECK(studio.converted<uint8_t>({"--steps", steps, "--flags", "--saturation=313"}) ==
        std::vector<uint8_t>{0, 0, 1, 1, 1, 1});
  CHECK_HOLDS(studio.header(), "class names = {dim, bright}");
  CHECK(elements_of<uint16_t>(read_file(studio.folder / "out.cube_info_layer.raw")) ==
        Counts{0, 0, 0, 0, 1, 1});
  CHECK_REFUSED(run(studio.command({"--steps", steps, "--bands=1-2"})), 1, "step 1 (matrix)");
  CHECK_REFUSED(run(studio.command({"--steps", steps}, "sorter.dat")), 1,
                "would replace the steps");
}

TEST_CASE("convert counts bands, lines and columns from 1, with both ends included") {
  const Studio studio;
  CHECK(studio.converted({}) == studio.counts);
  CHECK(studio.converted({"--bands=3,1-2", "--lines=2", "--columns=2-"}) == Counts{223, 221, 222});
  CHECK_HOLDS(studio.header(), "640, 460, 550");
  CHECK(studio.converted({"--wavelengths=630,470", "--lines=2-3", "--columns=1"}) ==
        Counts{213, 211, 313, 311});
  CHECK(studio.converted({"--range=550-", "--lines=3", "--layout=BSQ"}) ==
        Counts{312, 322, 313, 323});
  CHECK_HOLDS(studio.header(), "interleave = bsq");
}

TEST_CASE("convert scales, offsets and clamps, for all bands or each") {
  CHECK(Studio().converted<float>({"--lines=1", "--bands=1,3", "--scale=0.5,2", "--offset", "-60",
                                   "--clamp", "-1,170"}) == Floats{-1, 166, 0.5, 170});
}

TEST_CASE("reflectance as integers has 10000 as 100%, and the header says what stands for it") {
  const Studio studio;
  const std::string dark = studio.write("dark", 1, {11, 12, 13});
  const std::string white = studio.write("white", 1, {411, 212, 113});
  CHECK(studio.converted({"--dark", dark, "--white", white, "--format=uint16", "--lines=1"}) ==
        Counts{2500, 5000, 10000, 2750, 5500, 11000});
  CHECK_HOLDS(studio.header(), "reflectance scale factor = 10000\n");
  CHECK_EQ(query(output_of({"convert", studio.folder / "out.hdr", studio.folder / "half.hdr",
                            "--scale=0.5", "--device", device_word(), "--json"}),
                 "d['image']['header']['reflectance scale factor'], d['bytes']"),
           "5000 24");
  CHECK(studio.converted<uint8_t>({"--dark", dark, "--white", white, "--format=uint8", "--lines=1",
                                   "--range=500-600"}) == std::vector<uint8_t>{50, 55});
  for (const Words& options : {Words{"--white", white, "--scale=1,2,3"},
                               Words{"--white", white, "--offset=1"}, Words{"--dark", dark}}) {
    studio.converted(options);
    CHECK_FALSE(holds(studio.header(), "reflectance"));
  }
}

TEST_CASE("a reference belongs to the whole scene, whichever lines are kept") {
  const Studio studio;
  const auto less = [&](const Counts& dark, const std::string& option = "--layout=bip") {
    return studio.converted<float>({"--dark", studio.lines_of("dark", dark), "--lines=2-3",
                                    "--columns=1", "--bands=2", option});
  };
  CHECK(less({10, 20, 60}) == Floats{192, 252});
  CHECK(less({10, 20, 60}, "--average") == Floats{182, 282});
  CHECK(less({10, 30}) == Floats{192, 292});
  CHECK(less({10, 10, 10, 50}) == Floats{192, 292});
  CHECK(less({10, 20, 60}, "--white=" + studio.lines_of("white", {66, 102})) == Floats{3, 10.5});
}

TEST_CASE("convert writes float16 values as float32, and says so") {
  const Studio studio;
  const Outcome outcome = run(
      studio.command({"--format=float16", "--offset=4000", "--lines=1", "--columns=1", "--json"}));
  CHECK_HOLDS(outcome.err, "ENVI has no float16");
  CHECK_EQ(query(outcome.out, "d['image']['format'], d['bytes']"), "float32 12");
  CHECK(elements_of<float>(read_file(studio.folder / "out.raw")) == Floats{4112, 4112, 4112});
}

TEST_CASE("convert refuses what does not fit the scene, names both sides, and writes nothing") {
  const Studio studio;
  const std::string wide = studio.write("wide", 3, Counts(9));
  const std::pair<Words, std::string> cases[] = {
      {{"--bands=2-4"}, "band 4 was asked for, and " + studio.scene},
      {{"--bands=4-"}, "has bands 1 to 3"},
      {{"--lines=1-4"}, "has lines 1 to 3"},
      {{"--columns=3"}, "has columns 1 to 2"},
      {{"--wavelengths=900"}, "scene.hdr: 900 nm was asked for"},
      {{"--range=700-800"}, "from 460 to 640 nm"},
      {{"--scale=1,2"}, "2 numbers, and the result 3 bands"},
      {{"--white", wide},
       studio.scene + ": the white reference " + wide +
           " is 3 x 1 x 3 uint16, and the scene 2 x 3"},
      {{"--dark", studio.folder / "absent.hdr"}, "absent.hdr"}};
  for (const auto& [options, cause] : cases) CHECK_REFUSED(run(studio.command(options)), 1, cause);
  CHECK_REFUSED(
      run(program({"convert", wide, studio.folder / "out.hdr", "--range=1-2", "--device=host"})), 1,
      "has no wavelengths; choose among its 3 bands with --bands");
  CHECK_REFUSED(run(studio.command({}), with_fault("full disk")), 1, "No space left");
  CHECK_REFUSED(run(studio.command({}), with_fault("interrupted conversion")), 128 + SIGINT,
                "interrupted");
  CHECK(names_in(studio.folder.path()) == Words{"scene.hdr", "scene.raw", "wide.hdr", "wide.raw"});
}

TEST_CASE("convert refuses references of other wavelengths or swapped ones, and names the files") {
  const Studio studio;
  const std::string white =
      studio.write("white", 1, {900, 900, 900}, "wavelength = {465, 555, 645}");
  const std::string other = studio.write("other", 1, {1, 1, 1}, "wavelength = {460, 1300, 1700}");
  const std::string dark = studio.write("dark", 1, {9, 9, 9});
  CHECK_REFUSED(
      run(studio.command({"--white", other, "--bands=1"})), 1,
      studio.scene + ": the wavelengths differ: the white reference " + other +
          " has 3 bands from 460 to 1700 nm, and the scene has 3 bands from 460 to 640 nm");
  CHECK_REFUSED(run(studio.command({"--dark", white, "--white", dark})), 1,
                "the white reference " + dark + " exceeds the dark reference " + white);
  CHECK_FALSE(std::filesystem::exists(studio.folder / "out.hdr"));
  CHECK(studio.converted({"--white", white, "--format=uint16", "--bands=1", "--lines=1"}) ==
        Counts{1233, 1344});
}

TEST_CASE("convert keeps no-data as no-data, and a rotated crop in its place") {
  Studio studio;
  studio.scene = studio.write(
      "scene", 2, studio.counts,
      "data_ignore_value = 212\nmap_info = {UTM, 1, 1, 500, 900, 5, 5, 12, North, rotation=90}\n");
  CHECK(studio.converted({"--lines=2", "--columns=1", "--clamp=0,212"}) == Counts{211, 65535, 212});
  CHECK_HOLDS(studio.header(), "data ignore value = 65535\n");
  CHECK_HOLDS(studio.header(), "map info = {UTM, 1, 1, 505, 900, 5, 5,");
}

TEST_CASE("Ctrl-C ends a conversion on the host before it is complete") {
  SKIP_UNLESS(on_host(), "a GPU's kernel is not interrupted");
  const Studio studio;
  CHECK_REFUSED(run(studio.command({"--scale=2"}), with_fault("interrupted conversion")),
                128 + SIGINT, "interrupted");
  CHECK(names_in(studio.folder.path()) == Words{"scene.hdr", "scene.raw"});
}

TEST_CASE("publish gives each frame the keys of its own file") {
  const Studio studio;
  const std::string same = "sensor type = X20\n";
  const std::string first = studio.write(
      "1", 2, studio.counts,
      same +
          "wavelength = {460, 550, 640}\ndata ignore value = 111\nacquisition time = noon\n"
          "map info = {UTM, 1, 1, 100, 200, 5, 5}\n");
  const std::string second = studio.write(
      "2", 2, studio.counts,
      same +
          "wavelength = {462, 552, 642}\ndata ignore value = 121\nacquisition time = dusk\n"
          "map info = {UTM, 1, 1, 700, 200, 5, 5}\n");
  const Words publish{"publish",  channel_name(), first,      second,
                      "--wait=1", "--fps=max",    "--device", device_word()};
  {
    const cc::Subscriber subscriber(channel_name(), {.policy = cc::Policy::kEvery});
    const Process process(program(publish));
    CHECK(subscriber.receive(kLongWait).metadata("data ignore value") == "111");
    CHECK(subscriber.receive(kLongWait).metadata("data ignore value") == "121");
  }
  for (const std::string cache : {"0", "1"}) {
    const cc::Subscriber subscriber(channel_name(), {.policy = cc::Policy::kEvery});
    Words clamped = publish;
    clamped.insert(clamped.end(), {"--cache", cache, "--clamp=0,999", "--lines=1", "--bands=1"});
    Process process(program(clamped));
    const cc::Buffer frame = subscriber.receive(kLongWait);
    CHECK(cc::download<uint16_t>(frame) == Counts{65535, 121});
    CHECK(frame.metadata("data ignore value") == "65535");
    CHECK(frame.metadata("acquisition time") == "noon");
    const cc::Buffer later = subscriber.receive(kLongWait);
    CHECK(cc::download<uint16_t>(later) == Counts{111, 65535});
    CHECK(later.metadata("map info") == "{UTM, 1, 1, 700, 200, 5, 5}");
    CHECK_EQ(process.finish().status, 0);
  }
}

TEST_CASE("convert replaces neither its input nor a reference, by any of their names") {
  SKIP_UNLESS(on_host(), "the same on every device");
  const Studio studio;
  const std::string white = studio.lines_of("white", {500});
  std::filesystem::create_directory_symlink(".", studio.folder / "link");
  for (const std::string output : {"scene.hdr", "scene.raw", "link/scene.raw", "white.raw"}) {
    CHECK_REFUSED(run(studio.command({"--white", white}, output)), 1, "could replace the ");
  }
  for (const std::string output : {"scene.raw.hdr", "scene", "scene.dat", "scene.2.hdr"}) {
    run(studio.command({"--white", white}, output));
    CHECK(studio.converted({}) == studio.counts);
    std::filesystem::remove(studio.folder / output);
  }
  for (int time = 0; time < 2; ++time) CHECK_EQ(run(studio.command({}, "scene.3.hdr")).status, 0);
}

TEST_CASE("publish converts each file, whether or not it stays on the device") {
  const Studio studio;
  const std::string second = studio.write("2", 2, Counts(18, 70), "wavelength = {460, 550, 640}\n");
  for (const std::string cache : {"0", "1"}) {
    const cc::Subscriber subscriber(channel_name(), {.policy = cc::Policy::kEvery});
    Process publish(program({"publish", channel_name(), studio.scene, second, "--wait=1",
                             "--fps=max", "--cache", cache, "--device", device_word(), "--white",
                             studio.lines_of("white", {1, 1000, 1}), "--format=uint16", "--lines=2",
                             "--bands=3,1", "--layout=bsq"}));
    const cc::Buffer frame = subscriber.receive(kLongWait);
    CHECK(cc::download<uint16_t>(frame) == Counts{2130, 2230, 2110, 2210});
    CHECK(frame.description().wavelengths == std::vector<double>{640, 460});
    CHECK_EQ(frame.description().metadata.back().second, "10000");
    CHECK(cc::download<uint16_t>(subscriber.receive(kLongWait)) == Counts(4, 700));
    CHECK_EQ(publish.finish().status, 0);
  }
}

TEST_CASE("float16 frames of every layout are watched, recorded and opened as their values") {
  const Studio studio;
  const TemporaryFolder& folder = studio.folder;
  const cc::Buffer scene = cc::Measurement::load(studio.scene, device()).image();
  output_of({"open", Exported(scene.get()).token, "--png", folder / "plain.png"});
  const auto picture = read_png(folder / "plain.png").samples;
  const std::pair<std::string, cc::Layout> layouts[] = {
      {"bip", cc::Layout::kBip}, {"bil", cc::Layout::kBil}, {"bsq", cc::Layout::kBsq}};
  for (const auto& [name, layout] : layouts) {
    const Floats expected = studio.converted<float>({"--format=float32", "--layout", name});
    Process record(program({"record", channel_name(), folder / name}));
    Process watch(program({"watch", channel_name(), "--png", folder / "watched.png"}));
    output_of({"publish", channel_name(), studio.scene, "--wait=2", "--device", device_word(),
               "--format=float16", "--layout", name});
    REQUIRE_EQ(record.finish().status, 0);
    REQUIRE_EQ(watch.finish().status, 0);
    CHECK(elements_of<float>(read_file(folder / name + "/frame-00000001.raw")) == expected);
    CHECK_HOLDS(read_file(folder / name + "/frame-00000001.hdr"), "interleave = " + name);
    CHECK(read_png(folder / "watched.png").samples == picture);

    const cc::Buffer half = cc::convert(scene, {.format = cc::Format::kFloat16, .layout = layout});
    CHECK_HOLDS(output_of({"open", Exported(half.get()).token, "--png", folder / "opened.png",
                           "--save", folder / "opened.hdr"}),
                "2 x 3 x 3 float16, " + name);
    CHECK(elements_of<float>(read_file(folder / "opened.raw")) == expected);
    CHECK(read_png(folder / "opened.png").samples == picture);
  }
}

}  // namespace test
