#include "common/progress.hpp"

#include <utility>

#include "common/console.hpp"
#include "common/interrupt.hpp"

namespace cli {
namespace {

constexpr std::chrono::milliseconds kFirstDelay(300);
constexpr std::chrono::milliseconds kRedrawDelay(100);
constexpr uint64_t kCells = 30;

}  // namespace

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), next_drawing_(Clock::now() + kFirstDelay) {}

ProgressBar::~ProgressBar() { console::show_status(""); }

void ProgressBar::update(uint64_t done, uint64_t total) {
  interrupt::throw_if_caught();
  if (done >= total || Clock::now() < next_drawing_) return;
  next_drawing_ = Clock::now() + kRedrawDelay;
  console::show_status(format_text("{} {:3}% [{:{}}]", label_, done * 100 / total,
                                   std::string(done * kCells / total, '#'), kCells));
}

}  // namespace cli
