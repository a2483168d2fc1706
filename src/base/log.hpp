#pragma once

#include <string>

#include "cuvis_cuda/library.h"

namespace cuvis_cuda::impl {

void set_log_callback(cuvis_cuda_log_callback_t callback, void* user);
void log_warning(const std::string& message);
void log_info(const std::string& message);

// Resets the log's mutex in a forked child, where the thread that may have held it does not exist.
void unlock_log_in_child();

}  // namespace cuvis_cuda::impl
