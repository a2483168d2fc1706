#pragma once

#include "entry.hpp"

// A context that a program creates, green or not, has streams and events of its own. Memory and
// modules belong to the device, and a wait for a context covers all of its device's work.
namespace simulated {

// These fail with INVALID_CONTEXT.
CUcontext current_context();
int current_device();
int device_of(CUcontext context);

// The primary context.
CUcontext context_of(int device);

// Aborts if the context has been destroyed, as the real driver may.
void require_alive(CUcontext context);
CUcontext create_context(int device);
void destroy_context(CUcontext context);

}  // namespace simulated
