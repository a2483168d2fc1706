#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <cstring>

#include "contexts.hpp"
#include "peers.hpp"
#include "pools.hpp"
#include "regions.hpp"
#include "work.hpp"

// A legacy handle is plain bytes that any process can open without rights over the exporter. System
// V segments work the same way, and one that is marked for removal ends with its last user.
namespace simulated {
namespace {

constexpr uint64_t kMagic = 0x43'5049'4d49'53;

// Lies in a segment that only the exporter keeps, so it ends with the allocation or the exporter.
struct Export {
  uint64_t id;
  size_t size;
  int segment;
  int card;
};

struct IpcHandle {
  uint64_t magic;
  uint64_t id;
  int64_t segment;
  int64_t pid;  // all that the real driver tells its own handles by, whatever the namespace
};

struct Detach {
  void operator()(const void* attached) const { shmdt(attached); }
};

struct Allocation : Region {
  Allocation(int home, size_t bytes, Charge::Origin origin)
      : Region(home, bytes), charge(home, bytes, origin), addresses(bytes) {
    start = addresses.start();
    context = context_of(current_device());
  }

  Charge charge;
  AddressRange addresses;
  Live live;
};

struct OwnAllocation : Allocation {
  using Allocation::Allocation;
  CUmemAccess_flags access(int accessor) const override {
    return accessor == device || is_peer_enabled(accessor, device) ? kReadWrite : kNoAccess;
  }

  int segment = -1;
  std::unique_ptr<Export, Detach> exported;
  IpcHandle handle{};
};

struct Import : Allocation {
  using Allocation::Allocation;
  CUmemAccess_flags access(int accessor) const override {
    return context_of(accessor) == context ? kReadWrite : kNoAccess;
  }

  uint64_t id = 0;
  unsigned opens = 1;
};

struct Managed : Region {
  Managed(int home, size_t bytes)
      : Region(home, bytes), charge(home, bytes, Charge::kAllocated), memory(bytes) {
    start = address_of(memory.data());
    context = context_of(home);
    is_managed = true;
  }
  CUmemAccess_flags access(int /*accessor*/) const override { return kReadWrite; }

  Charge charge;
  std::vector<char> memory;
  Live live;
};

auto& imports = *new std::map<std::pair<uint64_t, CUcontext>, Import*>;

// Null on failure. A forked child does not inherit it, or it would keep a dead exporter's handles.
void* attach(int segment, size_t size, void* where) {
  void* attached = shmat(segment, where, where == nullptr ? 0 : SHM_REMAP);
  if (reinterpret_cast<intptr_t>(attached) == -1) return nullptr;
  madvise(attached, size, MADV_DONTFORK);
  return attached;
}

std::pair<int, void*> create_segment(size_t size, void* where) {
  const int segment = shmget(IPC_PRIVATE, size, SHM_NORESERVE | 0666);
  require(segment >= 0, CUDA_ERROR_OUT_OF_MEMORY);
  void* attached = attach(segment, size, where);
  shmctl(segment, IPC_RMID, nullptr);
  require(attached != nullptr, CUDA_ERROR_OUT_OF_MEMORY);
  return {segment, attached};
}

Export look_up(const IpcHandle& handle) {
  const auto segment = static_cast<int>(handle.segment);
  shmid_ds status{};
  require(shmctl(segment, IPC_STAT, &status) == 0 && status.shm_segsz == sizeof(Export),
          CUDA_ERROR_INVALID_HANDLE);
  const std::unique_ptr<Export, Detach> exported(
      static_cast<Export*>(attach(segment, sizeof(Export), nullptr)));
  require(exported != nullptr && exported->id == handle.id, CUDA_ERROR_INVALID_HANDLE);
  return *exported;
}

SIMULATE(cuMemAlloc, 3020, kContext | kNoCapture, CUdeviceptr* start, size_t size) {
  require(start != nullptr && size > 0);
  auto allocation = std::make_unique<OwnAllocation>(current_device(), size, Charge::kAllocated);
  allocation->segment = create_segment(size, bytes_at(allocation->start)).first;
  allocation->is_legacy_ipc_capable = true;
  *start = add_region(std::move(allocation));
}

SIMULATE(cuMemAllocManaged, 6000, kContext | kNoCapture, CUdeviceptr* start, size_t size,
         unsigned flags) {
  require(start != nullptr && size > 0 &&
          (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
  *start = add_region(std::make_unique<Managed>(current_device(), size));
}

SIMULATE(cuMemFree, 3020, kContext | kNoCapture, CUdeviceptr start) {
  if (start == 0 || free_if_pooled(start)) return;
  if (const Region* region = region_at(start)) wait_for(pending_work(region->device));
  if (region_starting_at<OwnAllocation>(start) == nullptr &&
      region_starting_at<Managed>(start) == nullptr) {
    misuse("the address was freed before, or is not one to be freed this way");
  }
  remove_region(start);
}

SIMULATE(cuIpcGetMemHandle, 4010, kContext, CUipcMemHandle* handle, CUdeviceptr address) {
  auto& allocation = required(dynamic_cast<OwnAllocation*>(region_at(address)));
  required(handle) = {};
  if (allocation.exported == nullptr) {
    const uint64_t id = random_id();
    const auto [segment, attached] = create_segment(sizeof(Export), nullptr);
    allocation.exported.reset(
        new (attached) Export{id, allocation.size, allocation.segment, card_of(allocation.device)});
    allocation.handle = {kMagic, id, segment, getpid()};
  }
  std::memcpy(handle, &allocation.handle, sizeof(IpcHandle));
}

SIMULATE(cuIpcOpenMemHandle, 11000, kContext | kNoCapture, CUdeviceptr* start, CUipcMemHandle bytes,
         unsigned flags) {
  IpcHandle handle{};
  std::memcpy(&handle, &bytes, sizeof handle);
  require(start != nullptr && flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS &&
          handle.magic == kMagic);
  require(handle.pid != getpid(), CUDA_ERROR_INVALID_CONTEXT);
  const std::pair key{handle.id, context_of(current_device())};
  if (const auto open = imports.find(key); open != imports.end()) {
    require(open->second->opens > 0, CUDA_ERROR_ALREADY_MAPPED);
    ++open->second->opens;
    *start = open->second->start;
    return;
  }
  const Export exported = look_up(handle);
  const int home = device_of_card(exported.card);
  if (home != current_device()) enable_peer(current_device(), home);
  auto imported = std::make_unique<Import>(home, exported.size, Charge::kImported);
  require(attach(exported.segment, exported.size, bytes_at(imported->start)) != nullptr,
          CUDA_ERROR_INVALID_HANDLE);
  blank_if_asked(imported->start, exported.size);
  imported->id = handle.id;
  imports[key] = imported.get();
  *start = add_region(std::move(imported));
}

SIMULATE(cuIpcCloseMemHandle, 4010, kContext | kNoCapture, CUdeviceptr start) {
  auto* imported = region_starting_at<Import>(start);
  if (imported == nullptr) misuse("the address was closed before, or never opened");
  if (--imported->opens > 0) return;
  // The real driver's last close is not atomic either.
  driver_lock().unlock();
  usleep(100);
  driver_lock().lock();
  imports.erase({imported->id, imported->context});
  remove_region(start);
}

}  // namespace
}  // namespace simulated
