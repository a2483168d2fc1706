#pragma once

#include <functional>
#include <string>
#include <vector>

// Runs many test cases in one process, since a real driver takes about 0.2 s to start each process
// and starts only one at a time. A supervisor hands the cases to a worker process one by one. It
// replaces the worker after a case that fails, crashes, or leaves memory or variables behind.
namespace test {

// The exit codes of a test program.
enum Verdict { kPassed = 0, kFailed = 1, kSkipped = 77 };

// The supervisor. It prints one line for each case, and gives each `seconds` to finish.
Verdict run_batch(const std::vector<std::string>& cases, const std::string& seconds);

// The worker, which is this program started with `--worker SECONDS`.
void serve_batch(const std::function<Verdict(const std::string&)>& run_case, unsigned seconds);

}  // namespace test
