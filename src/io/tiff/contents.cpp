#include "io/tiff/contents.hpp"

#include "base/error.hpp"
#include "io/tiff/metadata/stack.hpp"
#include "io/tiff/sidecars.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

// Runs a step whose errors do not name the file.
template <class Step>
auto naming(const std::string& path, Step step) try {
  return step();
} catch (const Error& error) {
  fail(error.kind(), "{}: {}", path, error.what());
}

Directory first_main_page(DirectoryChain& chain) {
  auto directory = chain.next();
  if (!directory) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{} has no page; its writing was never finished",
         chain.file().name());
  }
  for (; directory; directory = chain.next()) {
    if (!is_auxiliary(*directory)) return std::move(*directory);
  }
  fail(CUVIS_CUDA_ERROR_UNSUPPORTED, "{} has only overviews, thumbnails or masks as its pages",
       chain.file().name());
}

void arrange_planes(Raster& raster, const Stack& stack, const InputFile& file) {
  if (raster.page.samples > 1 && stack.planes <= raster.page.samples) return;
  if (stack.may_lack_pages) add_planes_without_pages(raster, stack.planes, file);
  // A program that takes pages out of a stack may leave its description as it was, but OME's also
  // says which files hold the other planes.
  if (std::string_view(stack.dialect) == "OME" && stack.planes != raster.planes()) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} has {} pages, and its OME description has {} planes; it is a part of a set of files, "
         "or holds several images; export one whole image",
         file.name(), raster.directories.size(), stack.planes);
  }
  if (!stack.page_of_plane.empty()) reorder_planes(raster, stack.page_of_plane);
}

bool are_pages_lines(const Raster& raster, const Stack& stack, const std::optional<Axes>& axes,
                     const std::string& path, std::vector<std::string>& warnings) {
  const Page& page = raster.page;
  const bool has_pages = page.samples == 1 && raster.planes() > 1;
  if (axes && !has_pages) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is TIFF of one page, which states the order of its axes; leave out the axes, or give "
         "a layout to choose the result's order",
         path);
  }
  if (!has_pages) return false;
  if (axes) {
    if (axes->letters() == "hwc" || axes->letters() == "chw") return axes->letters() == "hwc";
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         R"({} has pages, which are its bands ("chw") or its lines ("hwc"), and the axes are "{}")",
         path, axes->letters());
  }
  if (stack.axes.size() == 3 && stack.axes.starts_with("YX")) return true;
  const bool looks_like_lines =
      page.width != page.height &&
      (raster.planes() == page.height || page.width < std::min(raster.planes(), page.height));
  if (stack.shape.size() == 3 && !stack.axes.ends_with("YX") && looks_like_lines) {
    warnings.push_back(format_text(
        "{} holds an array of {} x {} x {} whose first axis is read as the bands; give the axes "
        "\"hwc\" if they are the last, or \"chw\" to confirm",
        path, raster.planes(), page.height, page.width));
  }
  return false;
}

void warn_of_unapplied_tags(const Directory& first, const std::string& path,
                            std::vector<std::string>& warnings) {
  if (first.number(kPhotometric, 0) == kPalette)
    warnings.push_back(format_text("{} has a palette; its values are indices, not colours", path));
  if (const uint64_t orientation = first.number(kOrientation, 1); orientation > 1) {
    warnings.push_back(format_text(
        "{} is to be shown flipped or turned (orientation {}); it is read as it is stored", path,
        orientation));
  }
}

// The stack's names and wavelengths come first, so that GDAL's replace them.
Annotations read_annotations(const Directory& first, Stack stack, Items page_names, uint64_t bands,
                             std::vector<std::string>& warnings) {
  Annotations annotations{.no_data = first.text(kGdalNoData), .place = read_place(first)};
  GdalMetadata& gdal = annotations.gdal;
  Items labels = parse_imagej_labels(first.bytes(kImageJMetadata),
                                     first.numbers(kImageJByteCounts, kMaxBands));
  for (Items* names : {&page_names, &labels, &stack.band_names}) {
    if (names->size() == bands) gdal.bands[kBandName] = std::move(*names);
  }
  if (!stack.wavelengths.empty()) gdal.items.push_back({"wavelength", stack.wavelengths});
  if (*stack.dialect == '\0') {
    std::string text = first.text(kImageDescription);
    if (!text.empty()) gdal.items.push_back({"description", std::move(text)});
  }
  if (!parse_gdal_tag(first.text(kGdalMetadata), bands, gdal))
    warnings.emplace_back("GDAL's metadata is malformed, and is read up to the fault");
  return annotations;
}

}  // namespace

Contents read_contents(const InputFile& file, const std::optional<Axes>& axes) {
  const std::string& path = file.name();
  DirectoryChain chain(file);
  const Directory first = first_main_page(chain);
  const std::string text = first.text(kImageDescription);
  Items page_names;
  Contents contents{.raster = read_raster(first, chain, page_names)};
  Raster& raster = contents.raster;
  const Page& page = raster.page;
  Stack stack = naming(path, [&] { return parse_stack(text, page.samples); });
  arrange_planes(raster, stack, file);

  contents.pages_are_lines = are_pages_lines(raster, stack, axes, path, contents.warnings);
  Geometry geometry{page.width, page.height, raster.bands(), page.format()};
  if (contents.pages_are_lines) {
    geometry = {page.height, raster.planes(), page.width, page.format()};
    page_names.clear();
  }
  naming(path, [&] { geometry.check(); });
  warn_of_unapplied_tags(first, path, contents.warnings);

  std::vector<std::string> of_keys;
  Annotations annotations =
      read_annotations(first, std::move(stack), std::move(page_names), geometry.bands, of_keys);
  contents.paths = read_sidecars(path, geometry, annotations, contents.warnings);
  contents.paths.push_back(path);
  contents.description =
      naming(path, [&] { return describe(geometry, std::move(annotations), of_keys); });
  for (const std::string& warning : of_keys)
    contents.warnings.push_back(format_text("{}: {}", path, warning));
  return contents;
}

}  // namespace cuvis_cuda::impl::tiff
