#include "os/system_error.hpp"

#include <system_error>

#include "os/limits.hpp"

namespace cuvis_cuda::impl {
namespace {

ErrorKind kind_of(int code) {
  switch (code) {
    case ENOENT:
    case ENOTDIR:
      return CUVIS_CUDA_ERROR_FILE_NOT_FOUND;
    case EACCES:
    case EPERM:
    case EROFS:
      return CUVIS_CUDA_ERROR_PERMISSION;
    case EADDRINUSE:
      return CUVIS_CUDA_ERROR_IN_USE;
    case ENOMEM:
      return CUVIS_CUDA_ERROR_OUT_OF_MEMORY;
    default:
      return CUVIS_CUDA_ERROR_SYSTEM;
  }
}

}  // namespace

Error system_error(int code, const std::string& what) {
  std::string message = format_text("{}: {}", what, std::generic_category().message(code));
  if (code == EMFILE) message += "; raise the limit with ulimit -n";
  if (code == ENOMEM) message += memory_limits_clause();
  return {kind_of(code), message};
}

}  // namespace cuvis_cuda::impl
