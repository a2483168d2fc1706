#pragma once

#include "recording/job.hpp"
#include "recording/player/feed.hpp"
#include "recording/player/schedule.hpp"

namespace cuvis_cuda::impl {

// The object behind a player handle: a publisher, and the thread that feeds it from files at the
// right pace.
class Player : Immovable {
 public:
  Player(const std::string& name, Device& device, Playlist playlist, const PlayerRequest& request);

  Job& job() { return job_; }
  cuvis_cuda_player_info_t info();
  ChannelStatus channel_status();
  cuvis_cuda_image_description_t description() const;

 private:
  void run();
  void await_subscribers();
  void play();
  Schedule::Seconds pause_between(const Stamp& last, const Stamp& next) const;
  void wait_for(std::string_view what, const std::function<void(Deadline)>& call);
  void throw_if_stopping() const;

  const cuvis_cuda_player_options_t options_;
  const bool is_lines_;
  const bool has_recorded_pace_;
  const Schedule::Seconds period_;  // where the pace is not a recorded one
  SharedDescription description_;
  std::unique_ptr<Feed> feed_;  // the thread drops it at its end

  std::mutex mutex_;
  std::unique_ptr<Publisher> publisher_;  // null once the channel closes
  ChannelStatus last_status_;
  cuvis_cuda_player_info_t info_{};

  Job job_;  // last, so that its thread ends before the rest is destroyed
};

}  // namespace cuvis_cuda::impl
