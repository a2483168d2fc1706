#pragma once

#include "entry.hpp"

// The only contexts are the primary ones, so a device stands for its context.
namespace simulated {

// These fail with INVALID_CONTEXT.
int current_device();
int device_of(CUcontext context);

CUcontext context_of(int device);

}  // namespace simulated
