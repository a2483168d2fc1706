#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "cuvis_cuda.hpp"
#include "support/buffers.hpp"
#include "support/driver.hpp"
#include "support/files.hpp"

namespace bench {

// The cube of a Cubert ULTRIS X20, in uint16.
constexpr uint64_t kSide = 410;
constexpr uint64_t kBands = 164;
constexpr cuvis_cuda::Geometry kCube{kSide, kSide, kBands, cuvis_cuda::Format::kUint16};
constexpr uint64_t kCubeBytes = kSide * kSide * kBands * 2;

inline void check(CUVIS_STATUS status) {
  if (status != status_ok) throw std::runtime_error(cuvis_cuda_last_error_msg());
}

inline void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

template <class Work>
double microseconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// One measurement, which leaves out its own set-up.
using Trial = std::function<double()>;

template <class Work>
Trial timed(Work work) {
  return [work] { return microseconds_of(work); };
}

struct Figure {
  double median = 0;
  double p99 = 0;  // 0 for what is measured once
};

struct Pair {
  Figure ours;
  Figure floor;
};

// Runs the two in turn, after a warm-up, so that both see the same machine.
Pair compare(const Trial& ours, const Trial& floor, int runs = 101, int warm_ups = 5);

// Prints rows of a Markdown table, each beside its floor and PyTorch.
class Report {
 public:
  Report();

  // Runs a script that prints a figure and its key on each line.
  void ask_peer(const std::string& script, std::vector<std::string> arguments);

  struct Row {
    std::string name;
    std::string floor_name;
    Pair figures;
    std::string peer_key{};
    std::string unit = "µs";
  };
  void add(const Row& row);

 private:
  std::map<std::string, double> peer_;
};

// Writes a BSQ cube of random data that is this many times as tall, and returns its header.
std::string write_cube(const test::TemporaryFolder& folder, uint64_t times);

void measure_loading(Report& report, const test::TemporaryFolder& folder, const std::string& cube);
void measure_opening(Report& report);
void measure_allocation(Report& report);
void measure_transfers(Report& report);
void measure_conversion(Report& report);
void measure_latency(Report& report, int device);
void measure_lines(Report& report, int device);
void measure_crowd(Report& report, int device);
void measure_recording(Report& report, int device);

// The other processes.
void print_peak_memory_of_load(const std::string& cube);
void serve_exports();
void serve_as_reader(int device, const std::string& flags);

}  // namespace bench
