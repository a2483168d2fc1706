// An ENVI header is parsed and understood, and then written and read again.
#include "io/envi/header.hpp"

#include <algorithm>
#include <map>

#include "fuzz/targets.hpp"
#include "geometry/keys/values.hpp"
#include "geometry/keys/wavelengths.hpp"
#include "io/envi/companions.hpp"
#include "io/envi/encoding.hpp"
#include "io/envi/header_writer.hpp"
#include "io/envi/metadata.hpp"

namespace cuvis_cuda::impl::fuzz {
namespace {

ImageDescription understand(std::string_view contents) {
  envi::Header header = envi::parse_header(std::string(contents), "x.hdr");
  const auto is_unruly = [](uint8_t code) { return code < ' ' || code == 0x7F || code > 0xF4; };
  for (const envi::Entry& stray : header.stray_lines) {
    promise(std::ranges::none_of(printable(stray.value), is_unruly), "the log gets plain text");
  }
  for (const auto& path : envi::companion_headers("x.hdr", header.notes.companions)) {
    promise(path.starts_with("x.") && path.find('/') == envi::kNotFound &&
                std::ranges::count(path, '.') == 2,
            "a companion lies beside its cube, under its name");
  }
  const Geometry geometry = envi::read_encoding(header).geometry;
  Metadata metadata = envi::take_metadata(header);
  auto wavelengths = envi::take_wavelengths(metadata, geometry.bands).nanometres;
  return {geometry, std::move(wavelengths), std::move(metadata), header.comments};
}

// Without what a save may change: the order, the white space, and the spelling of the file type.
std::map<std::string, std::string> gist_of(const Metadata& metadata) {
  std::map<std::string, std::string> gist;
  for (auto [key, value] : metadata) {
    if (key == envi::kFileTypeKey) value = envi::normal_key(envi::bare_value(value));
    std::erase_if(value, [](char letter) { return letter == ' ' || letter == '\n'; });
    gist[key] = value;
  }
  return gist;
}

void read_and_rewrite_header(std::string_view input) {
  const ImageDescription loaded = understand(input);
  const std::string saved = envi::format_header(loaded, {".raw"});
  const ImageDescription again = without_refusal([&] { return understand(saved); });
  promise(again.geometry() == loaded.geometry(), "the geometry reads back");
  promise(again.wavelengths() == loaded.wavelengths(), "the wavelengths read back");
  promise(gist_of(again.metadata()) == gist_of(loaded.metadata()), "the metadata reads back");
  promise(again.comments() == loaded.comments(), "the comments read back");
}

Inputs header_seeds() {
  const std::string start = "ENVI\nsamples = 3\nlines = 2\nbands = 2\ndata type = 12\n";
  return {"ENVI\nsamples=1\nlines=1\nbands=1\ndata type=1\n",
          start + "interleave = bil\nbyte order = 1\nheader offset = 16\n; a comment\nstray\n" +
              "description = {one {two}\n three = 4}\nfile type = ENVI Classification\n",
          start + "interleave = BSQ\r\nwavelength units = Micrometers (um)\r\n" +
              "wavelength = {\r\n 0.3765, 4.5e-1}\r\nfwhm = {0.005; 0.006}\r\n",
          start + "interleave = bip\nband names = {Band 1 (0.45 um), 500 Nanometers}\n" +
              "; cuvis_cuda companion image: ..%2Fpan\n;gain = {1\n" +
              "; data file extension: .raw\nnote = a\nnote = {b\n"};
}

}  // namespace

const Target kHeader{"header", read_and_rewrite_header, header_seeds};

}  // namespace cuvis_cuda::impl::fuzz
