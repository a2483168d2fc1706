#include "live/live_picture.hpp"

#include <utility>

#include "picture/picture.hpp"

namespace cli {
namespace {

LivePicture::Drawing draw(Buffer frame, const std::string& path) {
  Picture picture(frame, path);
  frame.reset();
  picture.save();
  return {picture.summary(), picture.json()};
}

}  // namespace

LivePicture::LivePicture(std::string path, Seconds interval)
    : path_(std::move(path)), interval_(interval) {
  const PngFile writable(path_);
}

void LivePicture::update(Buffer frame) {
  if (frame) pending_frame_ = std::move(frame);
  if (drawing_.valid()) {
    if (drawing_.wait_for(Seconds(0)) != std::future_status::ready) return;
    last_ = drawing_.get();
  }
  if (!pending_frame_ || (started_at_ && Clock::now() - *started_at_ < interval_)) return;
  started_at_ = Clock::now();
  drawing_ = std::async(std::launch::async, draw, std::move(pending_frame_), path_);
}

std::optional<LivePicture::Drawing> LivePicture::finish() {
  if (drawing_.valid()) last_ = drawing_.get();
  if (pending_frame_) last_ = draw(std::move(pending_frame_), path_);
  return last_;
}

}  // namespace cli
