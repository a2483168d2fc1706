#include "memory/staging.hpp"

#include <map>

#include "base/scope_exit.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

// Each copy leaves the link idle for about 2.5 µs, so chunks are large; but the link waits for the
// first to be filled.
constexpr uint64_t kSlotBytes = kMiB;
constexpr Chunking kWrites{256 * kKiB, kSlotBytes};
constexpr Chunking kReads{kSlotBytes, kSlotBytes};

struct Stagings {
  std::mutex mutex;
  std::map<const Gpu*, Staging> by_gpu;
};

}  // namespace

Staging::Staging(Gpu& gpu)
    : gpu_(gpu), stream_(create_stream(gpu.context())), memory_(gpu.context()) {
  const ContextGuard guard(gpu);
  const uint64_t count = uint64_t{2} * most_workers();
  driver().cuMemHostAlloc(memory_.out(), count * kSlotBytes, CU_MEMHOSTALLOC_PORTABLE);
  for (uint64_t index = 0; index < count; ++index) {
    slots_.push_back(
        {static_cast<std::byte*>(memory_.get()) + index * kSlotBytes, create_event(gpu.context())});
  }
}

void Staging::with_slot(const std::function<void(const Slot&)>& use) {
  const ContextGuard guard(gpu_);
  std::unique_lock lock(mutex_);
  slot_returned_.wait(lock, [&] { return !slots_.empty(); });
  Slot slot = std::move(slots_.front());
  slots_.pop_front();
  lock.unlock();
  const ScopeExit give_back([&] {
    lock.lock();
    slots_.push_back(std::move(slot));
    slot_returned_.notify_one();
  });
  try {
    driver().cuEventSynchronize(slot.last_use.get());
    use(slot);
  } catch (...) {
    // A copy may be under way that the slot's event does not know of.
    driver().cuStreamSynchronize.attempt(stream());
    throw;
  }
}

void Staging::write(Address target, uint64_t size, const ChunkSource& source,
                    const Progress& progress) {
  const auto write_chunk = [&](uint64_t offset, uint64_t length) {
    with_slot([&](const Slot& slot) {
      source(offset, {slot.memory, length});
      const std::lock_guard turn(enqueuing_);
      driver().cuMemcpyHtoDAsync(target + offset, slot.memory, length, stream());
      driver().cuEventRecord(slot.last_use.get(), stream());
    });
  };
  for_each_chunk(size, kWrites, write_chunk, progress);
}

void Staging::read(Address source, uint64_t size, const ChunkSink& sink, const Progress& progress) {
  const auto read_chunk = [&](uint64_t offset, uint64_t length) {
    with_slot([&](const Slot& slot) {
      driver().cuMemcpyDtoHAsync(slot.memory, source + offset, length, stream());
      driver().cuEventRecord(slot.last_use.get(), stream());
      driver().cuEventSynchronize(slot.last_use.get());
      sink(offset, {slot.memory, length});
    });
  };
  for_each_chunk(size, kReads, read_chunk, progress);
}

Staging& staging_of(Gpu& gpu) {
  auto& stagings = per_process<Stagings>();
  const std::lock_guard lock(stagings.mutex);
  return stagings.by_gpu.try_emplace(&gpu, gpu).first->second;
}

}  // namespace cuvis_cuda::impl
