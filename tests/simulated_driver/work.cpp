#include "work.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <thread>
#include <utility>

#include "entry.hpp"
#include "faults.hpp"
#include "profiles.hpp"

namespace simulated {
namespace {

auto& pending = *new std::list<std::shared_ptr<Task>>;  // oldest first
auto& progress = *new std::condition_variable_any;

bool are_done(const Tasks& tasks) {
  return std::ranges::all_of(tasks, [](const auto& task) { return !task || task->is_done; });
}

void finish(Task& task) {
  task.is_done = true;
  task.after.clear();
  task.work = nullptr;
}

void run_what_is_ready();

void run_host_function(const std::shared_ptr<Task>& task) {
  mark_host_function_thread();
  task->work();
  const std::lock_guard lock(driver_lock());
  finish(*task);
  run_what_is_ready();
  progress.notify_all();
}

void start_if_ready(const std::shared_ptr<Task>& task) {
  if (task->is_batched || task->has_started || !are_done(task->after)) return;
  task->has_started = true;
  if (task->is_host_function) {
    std::thread(run_host_function, task).detach();
    return;
  }
  if (task->work) task->work();
  finish(*task);
}

// One pass is enough, since a task comes after older ones only.
void run_what_is_ready() {
  for (const auto& task : pending) start_if_ready(task);
  pending.remove_if([](const auto& task) { return task->is_done; });
}

void flush(Tasks tasks) {
  bool any = false;
  while (!tasks.empty()) {
    const auto task = std::move(tasks.back());
    tasks.pop_back();
    if (!task || !std::exchange(task->is_batched, false)) continue;
    tasks.insert(tasks.end(), task->after.begin(), task->after.end());
    any = true;
  }
  if (!any) return;
  run_what_is_ready();
  progress.notify_all();
}

// A moment under `ulimit -n 8` ruins a real context for good, whereas a limit of 16 does no harm.
// The real driver also notices between calls; this one only in a wait.
void require_sound_context() {
  static bool is_ruined = false;
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur <= 8) is_ruined = true;
  require(!is_ruined, CUDA_ERROR_OPERATING_SYSTEM);
}

}  // namespace

std::shared_ptr<Task> submit(Task task) {
  auto submitted = std::make_shared<Task>(std::move(task));
  submitted->is_batched = profile().batches_work || is_switched_on("SIMULATED_CUDA_BATCH");
  start_if_ready(submitted);
  if (!submitted->is_done) pending.push_back(submitted);
  return submitted;
}

Tasks pending_work(int device) {
  Tasks tasks;
  for (const auto& task : pending) {
    if (task->device == device) tasks.push_back(task);
  }
  return tasks;
}

bool query(const Tasks& tasks) {
  flush(tasks);
  return are_done(tasks);
}

void wait_for(const Tasks& tasks) {
  require_sound_context();
  flush(tasks);
  progress.wait(driver_lock(), [&] { return are_done(tasks); });
}

}  // namespace simulated
