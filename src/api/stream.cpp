#include "cuda/stream.hpp"

#include "api/boundary.hpp"
#include "memory/device.hpp"

using namespace cuvis_cuda::impl;

CUVIS_STATUS cuvis_cuda_stream_create(int i_device, void** o_pStream) {
  return guarded(__func__, [&] {
    auto& stream = required(o_pStream, "o_pStream");
    Gpu* gpu = device_at(i_device).gpu();
    stream = gpu == nullptr ? nullptr : create_callers_stream(*gpu);
  });
}

CUVIS_STATUS cuvis_cuda_stream_synchronize(int i_device, void* i_stream) {
  return guarded(__func__, [&] {
    if (Gpu* gpu = device_at(i_device).gpu()) {
      synchronize(*gpu, static_cast<CUstream>(i_stream));
    } else if (i_stream != nullptr) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the host device has no streams; name the stream's GPU");
    }
  });
}

CUVIS_STATUS cuvis_cuda_stream_synchronize_all(int i_device) {
  return guarded(__func__, [&] {
    if (Gpu* gpu = device_at(i_device).gpu()) synchronize_all(*gpu);
  });
}

CUVIS_STATUS cuvis_cuda_stream_follow_all(int i_device, void* i_stream) {
  return guarded(__func__, [&] {
    if (Gpu* gpu = device_at(i_device).gpu())
      wait_for_context(*gpu, static_cast<CUstream>(i_stream));
  });
}

CUVIS_STATUS cuvis_cuda_stream_free(void** i_stream) {
  return guarded(__func__, [&] {
    auto& stream = required(i_stream, "i_stream");
    if (stream != nullptr) free_callers_stream(static_cast<CUstream>(stream));
    stream = nullptr;
  });
}
