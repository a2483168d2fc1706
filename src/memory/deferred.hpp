#pragma once

#include <functional>

namespace cuvis_cuda::impl {

// Work that a background thread tries again and again until it returns true. The thread then
// destroys it, and what it holds, with no lock held. At exit the work is abandoned.
using DeferredWork = std::function<bool()>;

// For work that ends when this process's GPUs have done theirs.
void defer(DeferredWork work) noexcept;
// For work that waits on another process, and so may never end.
void defer_indefinitely(DeferredWork work) noexcept;

// Waits for what defer() has been given so far, and for what that defers in turn.
void finish_deferred();

// Runs a caller's code now or, from deferred work, on a thread of its own: it may want a lock that
// is held by a caller who is in finish_deferred().
void run_callback(std::function<void()> callback) noexcept;
void finish_callbacks();

// Where the background threads could not start, does what is ready of their work. It may run
// callbacks, so it belongs at the end of a free.
void do_deferred_unless_threaded();

}  // namespace cuvis_cuda::impl
