#include "io/envi/save_plan.hpp"

#include <set>

#include "base/error.hpp"
#include "geometry/keys/values.hpp"
#include "io/envi/companions.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/pairing.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// The headers of the companions that the cube now on disk at this destination lists.
std::set<std::string> existing_companions(const Destination& cube) {
  std::set<std::string> listed;
  for (const std::string& header : cube.headers()) {
    if (!stat_file(header)) continue;
    const auto headers = companion_headers(header, read_hints(header).notes.companions);
    listed.insert(headers.begin(), headers.end());
  }
  return listed;
}

std::vector<std::string> new_companions(const Destination& cube,
                                        const std::vector<std::string>& keys) {
  const std::vector<std::string> headers = cube.headers();
  auto companions = companion_headers(headers.front(), keys);
  if (companions != companion_headers(headers.back(), keys)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} has the two headers {} and {}, which would name its further images differently; "
         "remove one, or choose another name",
         cube.data, headers.front(), headers.back());
  }
  return companions;
}

bool was_saved_as_companion(const std::string& header) {
  return stat_file(header) && read_hints(header).notes.is_companion;
}

// The user chose only the cube's name, so a companion must not overwrite an unrelated file, or be
// mistaken for the header of one.
void refuse_name_in_use(const std::string& header, const std::string& key, const Destination& cube,
                        bool is_companion) {
  const std::string stem = without_extension(header);
  const bool would_describe_other_file =
      stem == cube.data || (!is_companion && stat_file(stem) && !is_never_data(stem));
  if (would_describe_other_file) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the image {} would be saved as {}, which would pass for the header of {}; choose another "
         "name or key",
         excerpt(key), header, stem);
  }
  if (!is_companion && name_is_taken(header)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the image {} would overwrite {}, which is no companion of {}; remove that, or choose "
         "another name or key",
         excerpt(key), header, cube.headers().back());
  }
}

}  // namespace

std::vector<std::string> SavePlan::paths() const {
  std::vector<std::string> all = cube.paths();
  for (const auto* group : {&companions, &stale_companions}) {
    for (const Destination& companion : *group) {
      const auto paths = companion.paths();
      all.insert(all.end(), paths.begin(), paths.end());
    }
  }
  return all;
}

SavePlan plan_save(const std::string& path, const std::vector<std::string>& companion_keys) {
  if (companion_keys.size() > kMaxCompanions) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} would have {} images beside its cube, and the limit is {}",
         path, grouped(companion_keys.size()), kMaxCompanions);
  }
  SavePlan plan{.cube = choose_destination(path)};
  std::set<std::string> existing = existing_companions(plan.cube);
  const auto headers = new_companions(plan.cube, companion_keys);
  for (size_t index = 0; index < headers.size(); ++index) {
    const std::string& header = headers[index];
    const bool is_listed = existing.erase(header) != 0;
    refuse_name_in_use(header, companion_keys[index], plan.cube,
                       is_listed || was_saved_as_companion(header));
    plan.companions.push_back(choose_destination(header));
  }
  // A listed file without the companion note has since been overwritten by a cube of the user's, so
  // it is kept.
  for (const std::string& header : existing) {
    if (was_saved_as_companion(header)) {
      plan.stale_companions.push_back(choose_destination(header));
    }
  }
  return plan;
}

}  // namespace cuvis_cuda::impl::envi
