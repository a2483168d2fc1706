#include "live/painter.hpp"

#include <utility>

#include "picture/picture.hpp"

namespace cli {
namespace {

Painter::Drawing draw(Buffer frame, const std::string& path) {
  Picture picture(frame.description(), path);
  read_in_pieces(frame, [&](auto piece) { picture.add(piece); });
  frame.reset();
  picture.save();
  return {picture.summary(), picture.json()};
}

}  // namespace

Painter::Painter(std::string path, Seconds interval) : path_(std::move(path)), interval_(interval) {
  const AtomicFile trial(path_);
}

void Painter::update(Buffer frame) {
  if (frame) undrawn_ = std::move(frame);
  if (under_way_.valid()) {
    if (under_way_.wait_for(Seconds(0)) != std::future_status::ready) return;
    last_ = under_way_.get();
  }
  if (!undrawn_ || (started_at_ && Clock::now() - *started_at_ < interval_)) return;
  started_at_ = Clock::now();
  under_way_ = std::async(std::launch::async, draw, std::move(undrawn_), path_);
}

std::optional<Painter::Drawing> Painter::finish() {
  if (under_way_.valid()) last_ = under_way_.get();
  if (undrawn_) last_ = draw(std::move(undrawn_), path_);
  return last_;
}

}  // namespace cli
