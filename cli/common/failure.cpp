#include "common/failure.hpp"

#include <array>
#include <new>
#include <string_view>
#include <system_error>

#include "cuvis_cuda/error.hpp"

namespace cli {
namespace {

// In the order of cuvis_cuda_error_kind_t.
constexpr std::array kKinds{
    "none",      "argument", "handle",         "not_found",   "not_available", "out_of_memory",
    "driver",    "system",   "file_not_found", "damaged",     "unsupported",   "limit",
    "cancelled", "timeout",  "ended",          "unreachable", "permission",    "compile",
    "internal",  "closed",   "in_use"};
static_assert(kKinds.size() == CUVIS_CUDA_ERROR_IN_USE + 1);

Failure from_library(const cuvis_cuda::Error& error) {
  const auto kind = static_cast<size_t>(error.kind());
  // Drops the C function's name, which means nothing to someone who typed a command.
  std::string_view message = error.what();
  if (const size_t colon = message.find(": ");
      message.starts_with("cuvis_") && colon != std::string_view::npos) {
    message.remove_prefix(colon + 2);
  }
  return {kind < kKinds.size() ? kKinds[kind] : "internal", std::string(message)};
}

}  // namespace

Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const cuvis_cuda::Error& error) {
    return from_library(error);
  } catch (const cuvis_cuda::impl::Error& error) {
    // From the program's own system calls and files.
    return {"system", error.what()};
  } catch (const std::bad_alloc&) {
    return {"out_of_memory", "the host has no memory left"};
  } catch (const std::system_error& error) {
    return {"system", error.what()};
  } catch (const std::exception& error) {
    return {"internal", error.what()};
  }
}

}  // namespace cli
