#include "api/channel_info.hpp"
#include "api/handles.hpp"
#include "io/file_summary.hpp"
#include "io/progress.hpp"
#include "recording/player/player.hpp"
#include "recording/recorder/recorder.hpp"

namespace cuvis_cuda::impl {
template <>
inline constexpr std::string_view kHandleKind<Recorder> = "a recorder";
template <>
inline constexpr std::string_view kHandleKind<Player> = "a player";
}  // namespace cuvis_cuda::impl

using namespace cuvis_cuda::impl;

namespace {

Playlist playlist_of(const CUVIS_CHAR* const* paths, uint64_t count, uint32_t flags) {
  std::vector<std::string> given;
  // NOLINTBEGIN(performance-inefficient-vector-operation): a wild count must not be reserved
  for (uint64_t index = 0; index < count; ++index) {
    given.emplace_back(non_null(non_null(paths, "i_pPaths")[index], "a path"));
  }
  // NOLINTEND(performance-inefficient-vector-operation)
  return {given, flags};
}

template <class Worker>
void wait_for_job(CUVIS_HANDLE handle, int timeout_ms, int* has_ended) {
  auto& answer = required(has_ended, "o_pHasEnded");
  answer = handles().get<Worker>(handle)->job().wait(deadline_after(timeout_ms)) ? 1 : 0;
}

template <class Worker>
void stop_job(CUVIS_HANDLE handle) {
  const auto worker = handles().get<Worker>(handle);
  worker->job().request_stop();
  worker->job().wait(kNever);
}

template <class Worker>
void free_job(CUVIS_HANDLE& handle) {
  if (const auto worker = handles().take<Worker>(handle)) worker->job().close();
}

}  // namespace

CUVIS_STATUS cuvis_cuda_recorder_create(const CUVIS_CHAR* i_name, const CUVIS_CHAR* i_folder,
                                        const cuvis_cuda_recorder_options_t* i_pOptions,
                                        CUVIS_CUDA_RECORDER* o_pRecorder) {
  return guarded(__func__, [&] {
    auto& recorder = required(o_pRecorder, "o_pRecorder");
    const char* name = non_null(i_name, "i_name");
    recorder = handles().add(
        std::make_shared<Recorder>(name, non_null(i_folder, "i_folder"), read_options(i_pOptions)));
  });
}

CUVIS_STATUS cuvis_cuda_recorder_wait(CUVIS_CUDA_RECORDER i_recorder, int i_timeout_ms,
                                      int* o_pHasEnded) {
  return guarded(__func__, [&] { wait_for_job<Recorder>(i_recorder, i_timeout_ms, o_pHasEnded); });
}

CUVIS_STATUS cuvis_cuda_recorder_stop(CUVIS_CUDA_RECORDER i_recorder) {
  return guarded(__func__, [&] { stop_job<Recorder>(i_recorder); });
}

CUVIS_STATUS cuvis_cuda_recorder_get_info(CUVIS_CUDA_RECORDER i_recorder,
                                          cuvis_cuda_recorder_info_t* o_pInfo) {
  return guarded(__func__, [&] {
    write_sized(o_pInfo, "o_pInfo", handles().get<Recorder>(i_recorder)->info());
  });
}

CUVIS_STATUS cuvis_cuda_recorder_get_description(CUVIS_CUDA_RECORDER i_recorder,
                                                 cuvis_cuda_image_description_t* o_pDescription) {
  return guarded(__func__, [&] {
    write_sized(o_pDescription, "o_pDescription",
                handles().get<Recorder>(i_recorder)->description());
  });
}

CUVIS_STATUS cuvis_cuda_recorder_free(CUVIS_CUDA_RECORDER* i_recorder) {
  return guarded(__func__, [&] { free_job<Recorder>(required(i_recorder, "i_recorder")); });
}

CUVIS_STATUS cuvis_cuda_player_describe_source(const CUVIS_CHAR* const* i_pPaths, uint64_t i_count,
                                               uint32_t i_flags, int* o_pIsLines,
                                               CUVIS_CUDA_FILE* o_pFile) {
  return guarded(__func__, [&] {
    auto& is_lines = required(o_pIsLines, "o_pIsLines");
    auto& file = required(o_pFile, "o_pFile");
    const Playlist playlist = playlist_of(i_pPaths, i_count, i_flags);
    file = handles().add(std::make_shared<FileSummary>(playlist.describe_source()));
    is_lines = playlist.is_lines ? 1 : 0;
  });
}

CUVIS_STATUS cuvis_cuda_player_create(const CUVIS_CHAR* i_name, int i_device,
                                      const CUVIS_CHAR* const* i_pPaths, uint64_t i_count,
                                      const cuvis_cuda_player_options_t* i_pOptions,
                                      CUVIS_CUDA_PLAYER* o_pPlayer) {
  return guarded(__func__, [&] {
    auto& player = required(o_pPlayer, "o_pPlayer");
    const char* name = non_null(i_name, "i_name");
    const auto options = read_options(i_pOptions);
    const auto publisher = read_options(options.publisher, "publisher");
    const PlayerRequest request{options, publisher,
                                publisher.conversion == CUVIS_HANDLE_NULL
                                    ? nullptr
                                    : handles().get<Conversion>(publisher.conversion),
                                cancellable(options.progress, options.progress_user,
                                            "the player was cancelled after", " files")};
    player = handles().add(std::make_shared<Player>(
        name, device_at(i_device), playlist_of(i_pPaths, i_count, options.flags), request));
  });
}

CUVIS_STATUS cuvis_cuda_player_wait(CUVIS_CUDA_PLAYER i_player, int i_timeout_ms,
                                    int* o_pHasEnded) {
  return guarded(__func__, [&] { wait_for_job<Player>(i_player, i_timeout_ms, o_pHasEnded); });
}

CUVIS_STATUS cuvis_cuda_player_stop(CUVIS_CUDA_PLAYER i_player) {
  return guarded(__func__, [&] { stop_job<Player>(i_player); });
}

CUVIS_STATUS cuvis_cuda_player_get_info(CUVIS_CUDA_PLAYER i_player,
                                        cuvis_cuda_player_info_t* o_pInfo) {
  return guarded(__func__,
                 [&] { write_sized(o_pInfo, "o_pInfo", handles().get<Player>(i_player)->info()); });
}

CUVIS_STATUS cuvis_cuda_player_get_channel_info(CUVIS_CUDA_PLAYER i_player,
                                                cuvis_cuda_channel_info_t* o_pInfo) {
  return guarded(__func__,
                 [&] { write_info(o_pInfo, handles().get<Player>(i_player)->channel_status()); });
}

CUVIS_STATUS cuvis_cuda_player_get_description(CUVIS_CUDA_PLAYER i_player,
                                               cuvis_cuda_image_description_t* o_pDescription) {
  return guarded(__func__, [&] {
    write_sized(o_pDescription, "o_pDescription", handles().get<Player>(i_player)->description());
  });
}

CUVIS_STATUS cuvis_cuda_player_free(CUVIS_CUDA_PLAYER* i_player) {
  return guarded(__func__, [&] { free_job<Player>(required(i_player, "i_player")); });
}
