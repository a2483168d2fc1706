#pragma once

#include <algorithm>
#include <cstring>

#include "api/first_sizes.hpp"
#include "base/error.hpp"
#include "cuvis_cuda.h"
#include "os/thread.hpp"

// The helpers with which every C entry point checks its arguments and reports its errors.
namespace cuvis_cuda::impl {

// An error that carries its own status code, such as the one that an SDK's resolver returned.
class StatusError : public Error {
 public:
  StatusError(cuvis_status_t status, ErrorKind kind, const std::string& message)
      : Error(kind, message), status_(status) {}
  cuvis_status_t status() const { return status_; }

 private:
  cuvis_status_t status_;
};

// Stores the current exception as this thread's last error, and returns its status code.
cuvis_status_t record_failure(const char* function);
const char* last_error_message();
ErrorKind last_error_kind();

// Runs the body of an entry point, and turns any exception into a status code.
template <class Body>
cuvis_status_t guarded(const char* function, Body body) {
  const CancellationDisabled held;
  try {
    body();
    return status_ok;
  } catch (...) {
    return record_failure(function);
  }
}

template <class T>
T* non_null(T* pointer, const char* name) {
  if (pointer == nullptr) fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is NULL", name);
  return pointer;
}

template <class T>
T& required(T* pointer, const char* name) {
  return *non_null(pointer, name);
}

uint64_t checked_struct_size(const void* given, uint64_t first_size, const char* name);
void refuse_unknown_fields(const void* given, uint64_t known_size, const char* name);

template <class Struct>
uint64_t checked_size_of(const Struct* given, const char* name) {
  static_assert(kFirstSize<Struct> != 0, "give the struct its entry in api/first_sizes.hpp");
  return checked_struct_size(given, kFirstSize<Struct>, name);
}

// Reads a caller's struct, which may be of an older or newer version. Fields that the caller's
// version lacks are zero.
template <class Struct>
Struct read_sized(const Struct* given, const char* name) {
  const uint64_t size = checked_size_of(given, name);
  refuse_unknown_fields(given, sizeof(Struct), name);
  Struct value{};
  std::memcpy(&value, given, std::min<uint64_t>(size, sizeof value));
  return value;
}

template <class Struct>
Struct read_options(const Struct* given, const char* name = "i_pOptions") {
  return given == nullptr ? Struct{} : read_sized(given, name);
}

// Writes a caller's struct, which may be of an older or newer version. Fields that this library
// does not know become zero.
template <class Struct>
void write_sized(Struct* target, const char* name, Struct value) {
  value.struct_size = checked_size_of(target, name);
  std::memset(static_cast<void*>(target), 0, value.struct_size);
  std::memcpy(target, &value, std::min<uint64_t>(value.struct_size, sizeof value));
}

}  // namespace cuvis_cuda::impl
