#include "work.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <thread>

#include "entry.hpp"

namespace simulated {
namespace {

auto& pending = *new std::list<std::shared_ptr<Task>>;  // oldest first
auto& progress = *new std::condition_variable_any;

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
  if (task->has_started || !are_done(task->after)) return;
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

}  // namespace

std::shared_ptr<Task> submit(Task task) {
  auto submitted = std::make_shared<Task>(std::move(task));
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

bool are_done(const Tasks& tasks) {
  return std::ranges::all_of(tasks, [](const auto& task) { return !task || task->is_done; });
}

void wait_for(const Tasks& tasks) {
  progress.wait(driver_lock(), [&] { return are_done(tasks); });
}

}  // namespace simulated
