#include "os/system_error.hpp"

#include <system_error>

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
  return {kind_of(code), text("{}: {}{}", what, std::generic_category().message(code),
                              code == EMFILE ? "; raise the limit with ulimit -n" : "")};
}

}  // namespace cuvis_cuda::impl
