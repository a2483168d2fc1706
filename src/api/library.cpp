#include "api/boundary.hpp"
#include "base/log.hpp"

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_get_version(int* o_pMajor, int* o_pMinor, int* o_pPatch) {
  return guarded(__func__, [&] {
    auto& major = required(o_pMajor, "o_pMajor");
    auto& minor = required(o_pMinor, "o_pMinor");
    auto& patch = required(o_pPatch, "o_pPatch");
    major = CUVIS_CUDA_VERSION_MAJOR;
    minor = CUVIS_CUDA_VERSION_MINOR;
    patch = CUVIS_CUDA_VERSION_PATCH;
  });
}

CUVIS_STATUS cuvis_cuda_log_set_callback(cuvis_cuda_log_callback_t i_callback, void* i_pUser) {
  return guarded(__func__, [&] { set_log_callback(i_callback, i_pUser); });
}

const CUVIS_CHAR* cuvis_cuda_last_error_msg() { return last_error_message(); }

int cuvis_cuda_last_error_kind() { return last_error_kind(); }
