#pragma once

#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/sharing.hpp"

// The library's main uses, each from nothing to a checked result and back to nothing.
namespace survival {

// A call has failed. Any other exception is a wrong result.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Takes the status of each call that a scenario makes.
struct Calls {
  int patience_ms = 30000;
  std::function<void()> after_each = [] {};

  void operator()(CUVIS_STATUS status) const;
};

// The other process of the scenarios; peer_main.cpp lists what it can be asked.
class Peer : public test::Remote {
 public:
  Peer() : Remote({}, {}, "bin/test_survival_peer") {}

  // For any thread.
  template <class... Numbers>
  std::string ask(const std::string& command, Numbers... numbers) {
    const std::lock_guard lock(mutex_);
    return Remote::ask(command, numbers...);
  }

 private:
  std::mutex mutex_;
};

struct Scenario {
  std::string name;
  std::function<void(const Calls&)> run;  // on any thread, also on several at once
};
using Scenarios = std::vector<Scenario>;

// Making them does not start CUDA in this process, which can therefore still fork.
class Stage {
 public:
  static Scenarios allocations();
  static Scenarios transfers();
  Scenarios files() const;
  Scenarios sharing();
  Scenarios channels();
  static Scenarios cameras();
  // These are not among all(): they have no limit on a wait for a publisher that is out of file
  // descriptors.
  static Scenarios background_work();
  static Scenarios conversions();
  static Scenarios modules();
  Scenarios all();

  // Whether the peer is rid of all leases and subscribers, or soon will be.
  bool is_peer_left_alone();

 private:
  Peer peer_;
  test::TemporaryFolder folder_;
};

}  // namespace survival
