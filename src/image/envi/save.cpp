#include <list>

#include "image/envi/destination.hpp"
#include "image/envi/envi.hpp"
#include "image/envi/file_names.hpp"
#include "image/envi/header_writer.hpp"
#include "os/folder.hpp"
#include "os/output_file.hpp"

namespace cuvis_cuda::impl {

void save_envi(const std::string& path, const ImageDescription& description,
               const std::function<void(const EnviDataWriter&)>& write_data) {
  // In the middle of another save's renames, its data would look like a stranger's, and the former
  // files' permissions would be out of sight.
  FileDescriptor lock = lock_folder_of(path);
  const envi::Destination destination = envi::choose_destination(path);
  std::list<OutputFile> files;
  const auto add_header = [&](const std::string& header_path, std::string_view data_extension) {
    const std::string header = envi::spell_header(description, data_extension);
    files.emplace_back(header_path, header.size()).write(0, std::as_bytes(std::span(header)));
  };

  // In this order no crash leaves a wrong pair: x.raw never lacks the x.raw.hdr that keeps it from
  // another cube's x.hdr, and our x.hdr never lacks the x.raw that keeps it from another file.
  if (destination.own_header) add_header(*destination.own_header, "");
  const OutputFile& data = files.emplace_back(destination.data, description.geometry().bytes());
  if (destination.shared_header) {
    add_header(*destination.shared_header, envi::extension_of(destination.data));
  }
  for (const auto& sidecar : destination.stale_sidecars) {
    files.emplace_back(sidecar, OutputFile::Removal{});
  }
  lock = {};

  data.reserve_space();
  write_data([&](uint64_t offset, std::span<const std::byte> bytes) { data.write(offset, bytes); });
  OutputFile::publish(files);
}

}  // namespace cuvis_cuda::impl
