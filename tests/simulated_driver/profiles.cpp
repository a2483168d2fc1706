#include "profiles.hpp"

#include <cstdlib>

#include "entry.hpp"

// No profile was measured on its machine. Each trait names its source, which is of one of three
// kinds: a document of NVIDIA's, a REPORT of others, or an ASSUMPTION. An assumption is the worse
// case for the library where no source was found, or a plain choice among models.
//
//   [guide]   NVIDIA, CUDA C++ Programming Guide, "Compute Capabilities"
//   [turing]  NVIDIA, Turing Tuning Guide
//   [tegra]   NVIDIA, CUDA for Tegra, "CUDA Features Not Supported on Tegra"
//   [wsl]     NVIDIA, CUDA on WSL User Guide, "Known Limitations for Linux CUDA Applications"
namespace simulated {
namespace {

// The first RTX generation, which has the least shared memory.
Profile rtx_profile() {
  return {.name = "rtx",
          .gpu_name = "Simulated RTX",
          .cards = 1,                 // ASSUMPTION: a desktop
          .memory = size_t{8} << 30,  // ASSUMPTION: a mid-range model
          .attributes = {
              // [turing]: compute capability 7.5, 64 KB for a block, and 32 warps at once.
              {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 7},
              {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 5},
              {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 64 << 10},
              {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 64 << 10},
              {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 1024},
          }};
}

Profile orin_profile() {
  return {.name = "orin",
          .gpu_name = "Simulated Orin",
          // REPORT: github.com/Andyyyy64/whichllm/pull/165 shows CUDA 12.6 on an Orin NX.
          .version = 12060,
          .cards = 1,                 // [tegra]: one integrated GPU, without peers
          .memory = size_t{8} << 30,  // ASSUMPTION: an Orin Nano
          .attributes =
              {
                  // REPORT: github.com/tmcdonell/cuda/issues/77 lists these of an AGX Orin.
                  {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
                  {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 7},
                  {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16},
                  {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 1536},
                  // [guide]: 163 KB for a block on 8.7.
                  {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 163 << 10},
                  // cuda.h, at cuMemGetInfo: a Tegra's GPU shares its memory with the CPU.
                  {CU_DEVICE_ATTRIBUTE_INTEGRATED, 1},
                  // [tegra]: events can be shared since CUDA 11.5, and host memory can be
                  // registered from compute capability 7.2 on.
                  {CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED, 1},
                  {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 1},
                  // [tegra] says so of some Tegras. ASSUMPTION: Orin is one.
                  {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0},
                  // ASSUMPTION: registered memory has another address on the GPU.
                  {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 0},
                  // ASSUMPTION: no shareable pools, since [tegra] names only VMM as a way to share.
                  {CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES, 0},
              },
          // [tegra]: no IPC memory handles before Thor. ASSUMPTION: only the open fails.
          .failing_calls = {{"cuIpcOpenMemHandle", CUDA_ERROR_NOT_SUPPORTED}},
          .has_read_only_mappings = false};  // ASSUMPTION
}

// ASSUMPTION: VMM works between processes. If it does not, no backend is left, which has tests of
// its own.
Profile wsl2_profile() {
  return {
      .name = "wsl2",
      .gpu_name = "Simulated RTX on WSL2",
      .cards = 1,  // ASSUMPTION: a desktop
      .attributes =
          {
              // ASSUMPTION: an Ada card. [guide]: 99 KB for a block on 8.9.
              {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
              {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 9},
              {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 99 << 10},
              // [wsl]: no concurrent access to managed memory, and CUDA's queries say so.
              {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0},
              // [wsl] says that pinned memory is limited. ASSUMPTION: none can be registered.
              {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 0},
              // ASSUMPTION: the attribute that cuda.h names tells of the failing open below.
              {CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED, 0},
          },
      .failing_calls =
          {
              // REPORT: github.com/triton-inference-server/server/issues/5798
              {"cuIpcOpenMemHandle", CUDA_ERROR_INVALID_HANDLE},
              // REPORT: github.com/NVIDIA/cuda-python/pull/1045, with attributes that promise
              // shareable pools and a CUDA 13.0 driver.
              {"cuMemPoolCreate", CUDA_ERROR_INVALID_VALUE},
          },
      // REPORT: forums.developer.nvidia.com/t/326845, where work on Windows starts only when it is
      // waited for. WSL2 reaches the GPU through that driver. ASSUMPTION: a query starts it too,
      // and nothing else does.
      .batches_work = true};
}

// cudaTypedefs.h gives the version that brought each call. This driver lacks cuFuncGetParamInfo
// (12.4), green contexts (12.4) and cuCtxRecordEvent (12.5). The library's kernels load as if a
// CUDA 12 toolkit had built them.
Profile cuda_12_0_profile() { return {.name = "cuda-12.0", .version = 12000}; }

Profile profile_named(const char* name) {
  for (Profile known :
       {Profile{}, rtx_profile(), orin_profile(), wsl2_profile(), cuda_12_0_profile()}) {
    if (known.name == (name == nullptr ? "" : name)) return known;
  }
  misuse("SIMULATED_CUDA_PROFILE names no profile");
}

}  // namespace

const Profile& profile() {
  static const auto& chosen = *new Profile(profile_named(std::getenv("SIMULATED_CUDA_PROFILE")));
  return chosen;
}

}  // namespace simulated
