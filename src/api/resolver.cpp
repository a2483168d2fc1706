#include "api/resolver.hpp"

#include <shared_mutex>

#include "api/handles.hpp"
#include "image/measurement.hpp"

namespace cuvis_cuda::impl {
namespace {

// The SDK stays registered in the child of a fork; only the lock is made anew.
constinit cuvis_cuda_resolver_t registered = nullptr;
constinit void* registered_user = nullptr;

struct ResolverLock : std::shared_mutex {};

// Null if there is no resolver.
std::shared_ptr<Buffer> resolve(CUVIS_MESU measurement, const char* key) {
  const std::shared_lock lock(per_process<ResolverLock>());
  if (registered == nullptr) return nullptr;
  CUVIS_CUDA_MEM image = CUVIS_HANDLE_NULL;
  const cuvis_status_t status = registered(measurement, key, &image, registered_user);
  if (status != status_ok) {
    throw StatusError(
        status,
        status == status_not_available ? CUVIS_CUDA_ERROR_NOT_FOUND : CUVIS_CUDA_ERROR_HANDLE,
        text("the SDK's resolver gave status {} for image \"{}\" of measurement {}",
             static_cast<int>(status), key, measurement));
  }
  if (image == CUVIS_HANDLE_NULL) {
    fail(CUVIS_CUDA_ERROR_HANDLE, "the SDK's resolver gave status_ok and no handle");
  }
  return handles().take<Buffer>(image);
}

}  // namespace

void set_resolver(cuvis_cuda_resolver_t resolver, void* user) {
  const std::unique_lock lock(per_process<ResolverLock>());
  if (resolver != nullptr && registered != nullptr &&
      (resolver != registered || user != registered_user)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "another resolver is registered, and two SDKs' numbers could not be told apart; remove it "
         "with NULL first");
  }
  registered = resolver;
  registered_user = user;
}

std::shared_ptr<Buffer> find_image(CUVIS_MESU measurement, const char* key) {
  if (measurement > 0 && measurement < CUVIS_CUDA_FIRST_HANDLE) {
    if (auto image = resolve(measurement, key)) {
      if (image->description() != nullptr) return image;
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the SDK's resolver gave a buffer with no image description");
    }
  }
  return handles().get<Measurement>(measurement)->get(key);
}

}  // namespace cuvis_cuda::impl
