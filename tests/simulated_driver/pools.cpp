#include "pools.hpp"

#include <cstring>
#include <set>

#include "capture.hpp"
#include "regions.hpp"
#include "shared_file.hpp"
#include "streams.hpp"

namespace simulated {
namespace {

constexpr size_t kLargestImport = size_t{4} << 30;

// A part of a pool's file. It stays charged for as long as the pool keeps it.
struct Block {
  Block(int device, size_t bytes, Charge::Origin origin)
      : size(bytes), charge(device, bytes, origin) {}

  size_t size;
  Charge charge;
  CUdeviceptr mapped_at = 0;
};

struct Pool {
  Pool(SharedFile backing, unsigned types) : file(std::move(backing)), handle_types(types) {
    table.set(file.device(), kReadWrite);
  }

  SharedFile file;
  unsigned handle_types;
  AccessTable table;
  bool is_exported = false;
  bool is_ruined = false;  // by a first export with no file descriptor to spare
  unsigned imports = 0;

  std::map<size_t, Block> blocks;  // by offset
  Live live;
};

struct PoolMemory : Region {
  explicit PoolMemory(int home, size_t bytes) : Region(home, bytes), addresses(bytes) {}
  CUmemAccess_flags access(int accessor) const override { return owner->table.of(accessor); }

  AddressRange addresses;
  std::shared_ptr<Pool> owner;  // a destroyed pool lasts until its last allocation is freed
  size_t offset = 0;
  bool is_being_freed = false;
  Live live;
};

struct ExportedPointer {
  uint64_t pool;
  uint64_t offset;
  uint64_t size;
};

auto& pools = *new Handles<CUmemoryPool, Pool>;
// By the id of their file: a second import gives the same handle, and needs a destroy of its own.
auto& imported_pools = *new std::map<uint64_t, CUmemoryPool>;
auto& freed_imports = *new std::set<CUdeviceptr>;

CUdeviceptr map_block(CUmemoryPool handle, size_t offset, size_t size) {
  const auto pool = pools.get(handle);
  auto memory = std::make_unique<PoolMemory>(pool->file.device(), size);
  memory->start = memory->addresses.start();
  memory->pool = handle;
  memory->handle_types = pool->handle_types;
  memory->owner = pool;
  memory->offset = offset;
  pool->file.map(memory->start, size, offset);
  pool->blocks.at(offset).mapped_at = memory->start;
  return add_region(std::move(memory));
}

size_t find_or_add_block(Pool& pool, size_t size) {
  for (const auto& [offset, block] : pool.blocks) {
    if (block.mapped_at == 0 && block.size >= size) return offset;
  }
  const size_t offset = pool.file.size();
  pool.blocks.try_emplace(offset, pool.file.device(), size, Charge::kAllocated);
  pool.file.resize(offset + round_up(size, kPage));
  return offset;
}

void release(PoolMemory& memory) {
  Pool& pool = *memory.owner;
  pool.blocks.at(memory.offset).mapped_at = 0;
  // A pool that is shared, at either end, gives nothing back before it is destroyed.
  if (!pool.is_exported && !pool.file.is_imported()) {
    pool.file.discard(memory.offset, round_up(memory.size, kPage));
    pool.blocks.erase(memory.offset);
  }
  if (pool.file.is_imported()) freed_imports.insert(memory.start);
  remove_region(memory.start);
}

PoolMemory* still_allocated(CUdeviceptr start) {
  auto* memory = region_starting_at<PoolMemory>(start);
  return memory != nullptr && !memory->is_being_freed ? memory : nullptr;
}

SIMULATE(cuMemPoolCreate, 11020, kStarted, CUmemoryPool* pool, const CUmemPoolProps* properties) {
  require(attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0, CUDA_ERROR_NOT_SUPPORTED);
  require(pool != nullptr && required(properties).allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
  const int supported = attribute(CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES);
  require((properties->handleTypes & ~supported) == 0, CUDA_ERROR_NOT_SUPPORTED);
  *pool = pools.add(
      std::make_shared<Pool>(SharedFile::create(SharedFile::kPool, device_at(properties->location)),
                             properties->handleTypes));
}

SIMULATE(cuMemPoolDestroy, 11020, kStarted, CUmemoryPool pool) {
  if (pools.get(pool)->is_ruined) misuse("a real driver crashes on a pool whose export failed");
  if (Pool& imported = *pools.get(pool); imported.imports > 0) {
    for (const auto& [offset, block] : imported.blocks) require(block.mapped_at == 0);
    if (--imported.imports > 0) return;
  }
  pools.remove(pool);
  std::erase_if(imported_pools, [&](const auto& entry) { return entry.second == pool; });
}

SIMULATE(cuMemPoolSetAccess, 11020, kStarted, CUmemoryPool handle, const CUmemAccessDesc* changes,
         size_t count) {
  Pool& pool = *pools.get(handle);
  AccessTable changed = pool.table;
  changed.apply(pool.file.device(), changes, count);
  require(changed.of(pool.file.device()) == kReadWrite, CUDA_ERROR_INVALID_DEVICE);
  for (size_t i = 0; i < count; ++i) require(changes[i].flags != kRead, CUDA_ERROR_NOT_SUPPORTED);
  pool.table = changed;
}

SIMULATE(cuMemAllocFromPoolAsync, 11020, kStarted, CUdeviceptr* start, size_t size,
         CUmemoryPool handle, CUstream stream) {
  if (stream_of(stream)->capture) misuse("graph allocations are not simulated");
  refuse_unsafe_call();
  Pool& pool = *pools.get(handle);
  require(start != nullptr && !pool.file.is_imported());
  *start = size == 0 ? 0 : map_block(handle, find_or_add_block(pool, size), size);
}

SIMULATE(cuMemFreeAsync, 11020, kStarted, CUdeviceptr start, CUstream handle) {
  const auto stream = stream_of(handle);
  if (start == 0) return;
  require(!stream->capture);
  refuse_unsafe_call();
  PoolMemory* memory = still_allocated(start);
  if (memory == nullptr) misuse("the address was freed before, or is not from a pool");
  memory->is_being_freed = true;
  stream->enqueue([memory] { release(*memory); });
}

SIMULATE(cuMemPoolExportToShareableHandle, 11020, kStarted, void* os_handle, CUmemoryPool handle,
         CUmemAllocationHandleType type, unsigned long long flags) {
  Pool& pool = *pools.get(handle);
  require(os_handle != nullptr && flags == 0 && type == pool.handle_types);
  require(!pool.is_ruined, CUDA_ERROR_OPERATING_SYSTEM);
  pool.is_ruined = !pool.is_exported;
  pool.file.export_to(os_handle, type);
  pool.is_ruined = false;
  pool.is_exported = true;
}

SIMULATE(cuMemPoolImportFromShareableHandle, 11020, kStarted, CUmemoryPool* pool, void* os_handle,
         CUmemAllocationHandleType type, unsigned long long flags) {
  require(pool != nullptr && flags == 0);
  auto file = SharedFile::import(SharedFile::kPool, os_handle, type);
  const uint64_t id = file.id();
  if (!imported_pools.contains(id)) {
    imported_pools[id] =
        pools.add(std::make_shared<Pool>(std::move(file), CU_MEM_HANDLE_TYPE_NONE));
  }
  *pool = imported_pools[id];
  ++pools.get(*pool)->imports;
}

SIMULATE(cuMemPoolExportPointer, 11020, kStarted, CUmemPoolPtrExportData* data, CUdeviceptr start) {
  const PoolMemory& memory = required(still_allocated(start));
  require(memory.owner->is_exported);
  const ExportedPointer exported{memory.owner->file.id(), memory.offset, memory.size};
  required(data) = {};
  std::memcpy(data, &exported, sizeof exported);
}

SIMULATE(cuMemPoolImportPointer, 11020, kStarted, CUdeviceptr* start, CUmemoryPool handle,
         CUmemPoolPtrExportData* data) {
  Pool& pool = *pools.get(handle);
  ExportedPointer exported{};
  std::memcpy(&exported, &required(data), sizeof exported);
  const auto [id, offset, size] = exported;
  require(start != nullptr && pool.file.is_imported() && id == pool.file.id());
  require(size > 0 && offset % kPage == 0 && offset < pool.file.size() &&
          size <= pool.file.size() - offset);
  if (size > kLargestImport) misuse("the real driver crashes on a pool import above 4 GiB");
  const Block& block =
      pool.blocks.try_emplace(offset, pool.file.device(), size, Charge::kImported).first->second;
  // Imports are not counted: the second gets the same address, and the first free unmaps it.
  *start = block.mapped_at != 0 ? block.mapped_at : map_block(handle, offset, size);
}

}  // namespace

bool free_if_pooled(CUdeviceptr start) {
  require(region_at(start) != nullptr || !freed_imports.contains(start));
  PoolMemory* memory = still_allocated(start);
  if (memory != nullptr) release(*memory);
  return memory != nullptr;
}

}  // namespace simulated
