#include "io/envi/writer.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "image/georeferencing.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/header_writer.hpp"
#include "io/envi/save_plan.hpp"
#include "io/raw/raw_cube.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// Appends one image's files to the list, writes its headers, and returns its data file.
const OutputFile& add_image(std::list<OutputFile>& files, const Destination& destination,
                            const ImageDescription& description, Notes notes) {
  const auto add_header = [&](const std::string& path, std::string_view data_extension) {
    notes.data_extension = data_extension.empty() ? "none" : data_extension;
    const std::string header = format_header(description, notes);
    files.emplace_back(path, header.size()).write(0, std::as_bytes(std::span(header)));
  };
  // The files appear on disk in this order, so that a crash never leaves a wrong pair. x.raw.hdr
  // comes before x.raw, which would otherwise pair with another cube's x.hdr. x.hdr comes after
  // x.raw, since it would otherwise pair with another file.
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

void add_removal(std::list<OutputFile>& files, const Destination& replaced) {
  for (const std::string& path : replaced.paths()) {
    if (!stat_file(path)) continue;
    require_not_write_protected(path);
    files.emplace_back(path, OutputFile::Removal{});
  }
}

}  // namespace

Writer::Writer(const std::string& path, std::span<const ImageToSave> images, StaleCompanions stale,
               WhileWaiting while_waiting)
    : while_waiting_(std::move(while_waiting)), data_(images.size()) {
  std::vector<std::string> keys;
  for (const ImageToSave& companion : images.subspan(1)) keys.push_back(companion.key);
  const auto add = [&](size_t index, const Destination& destination, const Notes& notes) {
    const ImageDescription& image = *images[index].description;
    data_[index] = {&add_image(files_, destination, image, notes), image.geometry()};
  };

  // Plan under the folder's lock. While another save is renaming its files, its data would seem to
  // belong to no header, and the permissions of the files to replace could not be read.
  FileDescriptor lock = lock_out_other_saves(path, while_waiting_);
  const SavePlan plan = plan_save(path, keys);
  for (const Destination& replaced : plan.stale_companions) {
    if (stale == StaleCompanions::kRemove) add_removal(files_, replaced);
    warnings_.push_back(
        format_text("the save of {} {} {}, a companion of the cube that it replaced", path,
                    stale == StaleCompanions::kRemove ? "removed" : "no longer lists",
                    replaced.headers().back()));
  }
  for (size_t index = 1; index < images.size(); ++index) {
    add(index, plan.companions[index - 1], {.is_companion = true});
  }
  if (const auto lost = georeferencing_that_envi_lacks(*images[0].description); !lost.empty()) {
    warnings_.push_back(format_text(
        "{} has no ENVI keys for the image's {}; only this library reads that back", path, lost));
  }
  // The cube comes last, so its header never lists a companion that is missing or another save's.
  add(0, plan.cube, {.companions = keys});
  lock = {};
  for (const ImageFile& data : data_) data.file->reserve_space();
}

void Writer::write(size_t image, const LineBlock& block) {
  write_raw_lines(*data_[image].file, 0, data_[image].geometry, block);
}

void Writer::commit() {
  OutputFile::publish(files_, while_waiting_);
  for (const std::string& warning : warnings_) log_warning(warning);
}

}  // namespace cuvis_cuda::impl::envi
