#include <filesystem>

#include "cli/program.hpp"
#include "cuvis_cuda/measurement.hpp"
#include "cuvis_cuda/memory.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

const std::string kTinyHeader =
    "ENVI\nsamples = 2\nlines = 1\nbands = 2\ndata type = 1\ninterleave = bip\n";

Outcome convert_on_host(Words arguments) {
  arguments.insert(arguments.begin(), {"convert", "--device", "host", "--bands", "1"});
  return run(program(arguments));
}

TEST_CASE("convert replaces no file of its input or a reference that a link leads to") {
  for (const bool is_symbolic : {true, false}) {
    const TemporaryFolder original;
    const TemporaryFolder fixed;
    const auto link = [&](const std::string& from, const std::string& to) {
      is_symbolic ? fs::create_symlink(from, to) : fs::create_hard_link(from, to);
    };
    const std::string data = original.write("scan.raw", "abcd");
    link(data, fixed / "scan.raw");
    const std::string scan = fixed.write("scan.hdr", kTinyHeader);
    CHECK_REFUSED(convert_on_host({scan, data}), 1, "could replace the input " + scan);

    // The header whose damage was the reason for the link still owns the data.
    const std::string damaged = original.write("scan.hdr", "ENVI\n");
    CHECK_REFUSED(convert_on_host({scan, damaged}), 1, "could replace the input " + scan);
    fixed.write("other.raw", "efgh");
    const std::string shared_header = original.write("lone.hdr", kTinyHeader);
    link(shared_header, fixed / "other.hdr");
    const std::string other = fixed / "other.raw";
    CHECK_REFUSED(convert_on_host({other, original / "lone.dat"}), 1, "could replace the input");
    CHECK_REFUSED(convert_on_host({other, data, "--dark", scan}), 1, "the dark reference " + scan);
    CHECK_REFUSED(convert_on_host({other, data, "--white", scan}), 1,
                  "the white reference " + scan);
    CHECK_EQ(read_file(data), "abcd");
    CHECK_EQ(names_in(original.path()), Words{"lone.hdr", "scan.hdr", "scan.raw"});
  }
}

TEST_CASE("convert removes no input that is its output's companion, and reads no companion") {
  const TemporaryFolder folder;
  const auto measurement = cuvis_cuda::Measurement::create();
  const uint8_t pixel = 7;
  for (const char* key : {"cube", "pan"}) {
    measurement.put(key, cuvis_cuda::allocate_image(cuvis_cuda::kHostDevice, {{1, 1, 1}}, &pixel));
  }
  measurement.save(folder / "x.hdr");
  CHECK_REFUSED(convert_on_host({folder / "x.pan.hdr", folder / "x.hdr"}), 1, "could replace");
  CHECK_REFUSED(convert_on_host({folder / "x.hdr", folder / "x.pan.hdr"}), 1, "could replace");
  fs::remove(folder / "x.pan.hdr");
  CHECK_EQ(convert_on_host({folder / "x.hdr", folder / "y.hdr"}).status, 0);
}

TEST_CASE("convert and publish take some lines of a scan that is far larger than memory") {
  const TemporaryFolder folder;
  const std::string scan = folder.write(
      "scan.hdr",
      "ENVI\nsamples = 100\nlines = 2000000000\nbands = 10\ndata type = 1\ninterleave = bil\n");
  fs::resize_file(folder.write("scan.raw", "first"), 2'000'000'000'000);
  output_of({"convert", scan, folder / "part.hdr", "--lines", "1-10", "--layout", "bil", "--device",
             "host"});
  CHECK((read_file(folder / "part.raw") == "first" + std::string(9995, '\0')));
  folder.write("dark.raw", std::string(10000, '\1'));
  const std::string dark = folder.write(
      "dark.hdr", "ENVI\nsamples = 100\nlines = 10\nbands = 10\ndata type = 1\ninterleave = bil\n");
  output_of({"convert", scan, folder / "part.hdr", "--lines", "1-10", "--dark", dark, "--format",
             "uint8", "--layout", "bil", "--device", "host"});
  CHECK((read_file(folder / "part.raw") == "ehqrs" + std::string(9995, '\0')));
  const std::string channel = "scan-" + std::string(fs::path(folder.path()).filename());
  const std::string report =
      output_of({"publish", channel, scan, "--lines", "1-10", "--device", "host", "--json"});
  CHECK_EQ(query(report, "d['frames'], d['bytes']"), "1 10000");
}

TEST_CASE("info describes a cube from its header, as text and as JSON") {
  const TemporaryFolder folder;
  const std::string header = folder.write(
      "x.hdr",
      "ENVI\nsamples = 2\nlines = 1\nbands = 2\ndata type = 2\ninterleave = bsq\nbyte order = 1\n"
      "wavelength = {460, 550.5}\nSensor_Type = X20\n;gain = 2\n");
  const std::string data = folder.write("x.dat", "12345678");
  const std::string lines = output_of({"info", header});
  for (const char* part : {"2 x 1 x 2 int16, bsq", "460 to 550.5 nm", "x.dat, 8 B, big-endian",
                           "sensor type = X20", "gain = 2"}) {
    CHECK_HOLDS(lines, part);
  }
  const std::string json = output_of({"info", data, "--json"});
  CHECK_EQ(query(json, "d['header_path'], d['interleave'], d['byte_order'], d['bytes']"),
           header + " bsq big 8");
  const std::string loaded =
      output_of({"convert", data, folder / "y.hdr", "--device=host", "--json"});
  CHECK_EQ(query(json, "d['image']"), query(loaded, "d['image']"));

  fs::resize_file(data, 7);
  CHECK_REFUSED(run(program({"info", header})), 1, "cut short");
}

}  // namespace
}  // namespace test
