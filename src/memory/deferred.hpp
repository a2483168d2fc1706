#pragma once

#include <functional>

namespace cuvis_cuda::impl {

// A task that a background thread polls until it returns true. The thread then destroys the task
// and what it has captured, with no lock held. Tasks that are pending at exit are abandoned.
using DeferredWork = std::function<bool()>;

// Queues a task that finishes once this process's GPUs have done their enqueued work.
void defer(DeferredWork work) noexcept;
// As defer(), for a task that defers its own successor: a finish_deferred() that is already waiting
// does not wait for it.
void defer_as_new(DeferredWork work) noexcept;
// Queues a task that depends on another process and may never finish. finish_deferred() does not
// wait for it.
void defer_indefinitely(DeferredWork work) noexcept;

// Waits for the tasks passed to defer() so far, and for those that they defer in turn.
void finish_deferred();

// Runs a user's callback at once or, if called from a deferred task, on a separate thread. The
// callback may need a lock that the user holds while waiting in finish_deferred(), which would
// deadlock.
void run_callback(std::function<void()> callback) noexcept;
// Waits for the callbacks that are queued for that thread.
void finish_callbacks();

// If the background threads could not be started, polls their tasks once on this thread. That may
// run user callbacks, so call it last in a free.
void poll_deferred_if_threadless();

}  // namespace cuvis_cuda::impl
