#include <algorithm>
#include <cstdio>

#include "bench.hpp"

namespace bench {
namespace {

constexpr int kWarmUps = 5;
constexpr int kRuns = 101;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

Pair compare(const Trial& ours, const Trial& floor) {
  std::vector<double> our_times;
  std::vector<double> floor_times;
  for (int run = -kWarmUps; run < kRuns; ++run) {
    const Pair times{ours(), floor()};
    if (run < 0) continue;
    our_times.push_back(times.ours);
    floor_times.push_back(times.floor);
  }
  return {median(our_times), median(floor_times)};
}

Report::Report(std::map<std::string, double> peer) : peer_(std::move(peer)) {
  std::puts("| | cuvis_cuda | floor | | ratio | target | PyTorch |\n|---|--:|---|--:|--:|---|--:|");
}

void Report::add(const Row& row) {
  const auto [ours, floor] = row.figures;
  const char* unit = row.unit.c_str();
  std::printf("| %s | %.1f %s | %s | %.1f %s | %.3f | ", row.name.c_str(), ours, unit,
              row.floor_name.c_str(), floor, unit, ours / floor);
  if (row.most_ratio > 0) {
    const bool met = ours <= floor * row.most_ratio || (row.slack > 0 && ours <= floor + row.slack);
    std::printf("%.2f", row.most_ratio);
    if (row.slack > 0) std::printf(" or +%.0f %s", row.slack, unit);
    std::printf(", %s", met ? "met" : "MISSED");
  }
  std::printf(" | ");
  if (peer_.contains(row.peer_key)) std::printf("%.1f %s", peer_.at(row.peer_key), unit);
  std::puts(" |");
}

}  // namespace bench
