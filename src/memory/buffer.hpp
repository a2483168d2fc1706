#pragma once

#include <memory>

#include "memory/storage.hpp"

namespace cuvis_cuda::impl {

class ImageDescription;

// A non-owning view of bytes on a device, valid for the duration of a call.
struct Region {
  Device* device = nullptr;
  Address start = 0;
  uint64_t size = 0;
  bool pinned = false;
};

// The object behind a memory handle: a range of a Storage, with a description if it is an image.
// These properties never change once it is handed out.
class Buffer : Immovable {
 public:
  // A buffer's fields, which can be copied and changed to make another buffer.
  struct Parts {
    std::shared_ptr<Storage> storage;
    uint64_t offset = 0;
    uint64_t size = 0;
    bool read_only = false;
    std::shared_ptr<const ImageDescription> description;
  };

  explicit Buffer(Parts parts);
  // For a buffer that is made ahead of its use, and that no one else has yet.
  void set_offset(uint64_t offset) { parts_.offset = offset; }

  // A number that identifies this buffer. Unlike the object's address, it is never reused.
  uint64_t serial() const { return serial_; }
  const Parts& parts() const { return parts_; }
  Storage& storage() const { return *parts_.storage; }
  Device& device() const { return storage().device(); }
  Address start() const { return storage().range().start + parts_.offset; }
  uint64_t size() const { return parts_.size; }
  const ImageDescription* description() const { return parts_.description.get(); }

  Region whole() const { return readable(0, size()); }
  // These throw if the range extends past the end of the buffer.
  Region readable(uint64_t offset, uint64_t size) const;
  Region writable(uint64_t offset, uint64_t size) const;
  std::shared_ptr<Buffer> slice(uint64_t offset, uint64_t size) const;
  // Also detects an overlap between two mappings of one allocation.
  bool overlaps(const Buffer& other) const;

  void fence_contexts() const { storage().fence_contexts(); }

 private:
  Parts parts_;
  uint64_t serial_;
};

std::shared_ptr<Buffer> make_buffer(Buffer::Parts parts);
std::shared_ptr<Buffer> allocate_buffer(Device& device, uint64_t size, int backend);

}  // namespace cuvis_cuda::impl
