#include <algorithm>
#include <list>

#include "base/log.hpp"
#include "base/text.hpp"
#include "io/envi/companions.hpp"
#include "io/envi/envi.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/header_writer.hpp"
#include "io/envi/pairing.hpp"
#include "io/envi/save_plan.hpp"
#include "os/folder.hpp"
#include "os/output_file.hpp"

namespace cuvis_cuda::impl {
namespace envi {
namespace {

// Adds one image's files with its headers written, and returns its data file.
const OutputFile& add_image(std::list<OutputFile>& files, const Destination& destination,
                            const ImageDescription& description, Notes notes) {
  const auto add_header = [&](const std::string& path, std::string_view data_extension) {
    notes.data_extension = data_extension.empty() ? "none" : data_extension;
    const std::string header = format_header(description, notes);
    files.emplace_back(path, header.size()).write(0, std::as_bytes(std::span(header)));
  };
  // In this order no crash leaves a wrong pair: x.raw never lacks the x.raw.hdr that keeps it from
  // another cube's x.hdr, and our x.hdr never lacks the x.raw that keeps it from another file.
  if (destination.own_header) add_header(*destination.own_header, "");
  const OutputFile& data = files.emplace_back(destination.data, description.geometry().bytes());
  if (destination.shared_header) {
    add_header(*destination.shared_header, extension_of(destination.data));
  }
  for (const auto& sidecar : destination.stale_sidecars) {
    files.emplace_back(sidecar, OutputFile::Removal{});
  }
  return data;
}

void add_removal(std::list<OutputFile>& files, const Destination& former) {
  for (const std::string& path : former.paths()) {
    if (!examine_file(path)) continue;
    require_not_write_protected(path);
    files.emplace_back(path, OutputFile::Removal{});
  }
}

std::vector<FileFacts> files_of(const EnviCube& cube) {
  std::vector<std::string> paths{cube.header_path, cube.data.name()};
  for (const std::string& header : companion_headers(cube.header_path, cube.companion_keys)) {
    if (!examine_file(header)) continue;
    paths.push_back(header);
    for (const DataFile& data : find_data(header, read_clues(header))) paths.push_back(data.path);
  }
  std::vector<FileFacts> files;
  for (const std::string& path : paths) {
    if (const auto facts = examine_file(path)) files.push_back(*facts);
  }
  return files;
}

}  // namespace
}  // namespace envi

void save_envi(const std::string& path, std::span<const EnviImage> images, StaleCompanions stale,
               const std::function<void(std::span<const EnviDataWriter>)>& write_data,
               const WhileWaiting& while_waiting) {
  using namespace envi;
  std::vector<std::string> keys;
  for (const EnviImage& companion : images.subspan(1)) keys.push_back(companion.key);

  // In the middle of another save's renames, its data would look like a stranger's, and the former
  // files' permissions would be out of sight.
  FileDescriptor lock = lock_out_other_saves(path, while_waiting);
  const SavePlan plan = plan_save(path, keys);
  // The cube comes last, so its header never lists a companion that is missing or another save's.
  std::list<OutputFile> files;
  if (stale == StaleCompanions::kRemove) {
    for (const Destination& former : plan.stale_companions) add_removal(files, former);
  }
  std::vector<const OutputFile*> data(images.size());
  for (size_t index = 1; index < images.size(); ++index) {
    data[index] = &add_image(files, plan.companions[index - 1], *images[index].description,
                             {.is_companion = true});
  }
  data[0] = &add_image(files, plan.cube, *images[0].description, {.companions = keys});
  lock = {};

  std::vector<EnviDataWriter> writers;
  for (const OutputFile* file : data) {
    file->reserve_space();
    writers.emplace_back(std::bind_front(&OutputFile::write, file));
  }
  write_data(writers);
  OutputFile::publish(files, while_waiting);
  for (const Destination& former : plan.stale_companions) {
    log_warning(format_text("the save of {} {} {}, a companion of the cube that it replaced", path,
                            stale == StaleCompanions::kRemove ? "removed" : "no longer lists",
                            former.headers().back()));
  }
}

bool would_replace(const std::string& path, const EnviCube& cube) {
  const std::vector<FileFacts> files = envi::files_of(cube);
  const auto is_among_files = [&](const std::string& replaced) {
    const auto facts = examine_file(replaced);
    return facts &&
           std::ranges::any_of(files, [&](const auto& file) { return file.is_same_file(*facts); });
  };
  return is_among_files(path) ||
         std::ranges::any_of(envi::plan_save(path, {}).paths(), is_among_files);
}

}  // namespace cuvis_cuda::impl
