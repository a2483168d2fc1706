#include "api/boundary.hpp"

#include <array>
#include <cstdio>
#include <new>
#include <system_error>

#include "base/bytes.hpp"
#include "os/limits.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kMaxStructSize = 4096;

// A thread's last error. It has no destructor, so that it still works in calls made while the
// thread or the process exits.
struct LastError {
  ErrorKind kind = CUVIS_CUDA_ERROR_NONE;
  std::array<char, 16 * kKiB> message{};
};
constinit thread_local LastError last_error;

cuvis_status_t record(const char* function, ErrorKind kind, const char* message,
                      const char* detail = "") {
  last_error.kind = kind;
  std::ignore = std::snprintf(last_error.message.data(), last_error.message.size(), "%s: %s%s%s",
                              function, message, *detail == '\0' ? "" : ": ", detail);
  if (kind == CUVIS_CUDA_ERROR_NOT_FOUND || kind == CUVIS_CUDA_ERROR_NOT_AVAILABLE) {
    return status_not_available;
  }
  return kind == CUVIS_CUDA_ERROR_TIMEOUT ? status_timeout : status_error;
}

}  // namespace

cuvis_status_t record_failure(const char* function) {
  try {
    throw;
  } catch (const StatusError& error) {
    record(function, error.kind(), error.what());
    return error.status();
  } catch (const Error& error) {
    return record(function, error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return record(function, CUVIS_CUDA_ERROR_OUT_OF_MEMORY, "the host has no memory left",
                  memory_limit_reached(std::nullopt).data());
  } catch (const std::system_error& error) {
    return record(function, CUVIS_CUDA_ERROR_SYSTEM, error.what());
  } catch (const std::exception& error) {
    return record(function, CUVIS_CUDA_ERROR_INTERNAL, error.what());
  } catch (...) {
    return record(function, CUVIS_CUDA_ERROR_INTERNAL, "a callback threw an exception");
  }
}

const char* last_error_message() { return last_error.message.data(); }

ErrorKind last_error_kind() { return last_error.kind; }

uint64_t checked_struct_size(const void* given, uint64_t first_size, const char* name) {
  const auto size = read_as<uint64_t>(non_null(given, name));
  if (size < first_size || size > kMaxStructSize) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{}->struct_size is {}; set it to the struct's sizeof", name,
         size);
  }
  return size;
}

void refuse_unknown_fields(const void* given, uint64_t known_size, const char* name) {
  const std::string_view bytes(static_cast<const char*>(given), read_as<uint64_t>(given));
  if (bytes.find_first_not_of('\0', known_size) != std::string_view::npos) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} sets a field that is newer than this library; update the library", name);
  }
}

}  // namespace cuvis_cuda::impl
