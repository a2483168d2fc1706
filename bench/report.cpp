#include <algorithm>
#include <cstdio>
#include <iostream>
#include <sstream>

#include "bench.hpp"
#include "support/process.hpp"

namespace bench {
namespace {

Figure summarise(std::vector<double> values) {
  std::ranges::sort(values);
  return {values[values.size() / 2], values[values.size() * 99 / 100]};
}

void print(const Figure& figure, const std::string& unit) {
  const int decimals = figure.median < 10 ? 2 : 1;
  std::printf("%.*f %s | ", decimals, figure.median, unit.c_str());
  if (figure.p99 > 0) std::printf("%.*f", decimals, figure.p99);
  std::printf(" | ");
}

}  // namespace

Pair compare(const Trial& ours, const Trial& floor, int runs, int warm_ups) {
  std::vector<double> our_times;
  std::vector<double> floor_times;
  for (int run = -warm_ups; run < runs; ++run) {
    const double our_time = ours();
    const double floor_time = floor();
    if (run < 0) continue;
    our_times.push_back(our_time);
    floor_times.push_back(floor_time);
  }
  return {summarise(our_times), summarise(floor_times)};
}

Report::Report() {
  std::puts("| | cuvis_cuda | p99 | floor | | p99 | ratio | PyTorch |");
  std::puts("|---|--:|--:|---|--:|--:|--:|--:|");
}

void Report::ask_peer(const std::string& script, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"python3", test::built("bench/" + script)});
  const auto outcome = test::run(arguments);
  if (outcome.status != 0) std::cerr << "PyTorch is not measured: " << outcome.err << '\n';
  std::istringstream lines(outcome.out);
  std::string key;
  for (double figure = 0; lines >> figure >> std::ws && std::getline(lines, key);)
    peer_[key] = figure;
}

void Report::add(const Row& row) {
  std::printf("| %s | ", row.name.c_str());
  print(row.figures.ours, row.unit);
  std::printf("%s | ", row.floor_name.c_str());
  print(row.figures.floor, row.unit);
  std::printf("%.3f | ", row.figures.ours.median / row.figures.floor.median);
  if (peer_.contains(row.peer_key))
    std::printf("%.1f %s", peer_.at(row.peer_key), row.unit.c_str());
  std::puts(" |");
  std::fflush(stdout);
}

}  // namespace bench
