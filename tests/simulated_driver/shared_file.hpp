#pragma once

#include "entry.hpp"

namespace simulated {

// The memfd behind a physical allocation or a pool. Its first page tells an importer what it is.
class SharedFile {
 public:
  enum Content : uint64_t { kPhysical = 0x4d4d56'4d4953, kPool = 0x4c4f4f50'4d4953 };

  static SharedFile create(Content content, int device);
  static SharedFile import(Content content, void* os_handle, CUmemAllocationHandleType type);
  SharedFile(SharedFile&& other) noexcept;
  SharedFile& operator=(SharedFile&&) = delete;
  ~SharedFile();

  void export_to(void* os_handle, CUmemAllocationHandleType type) const;
  int device() const;
  uint64_t id() const { return header_.id; }
  bool is_imported() const { return is_imported_; }

  size_t size() const;
  void resize(size_t size) const;
  void discard(size_t offset, size_t size) const;
  void map(CUdeviceptr start, size_t size, size_t offset) const;

 private:
  static int copy_for(Content content, int file);

  struct Header {
    uint64_t content;
    uint64_t id;
    int64_t card;
  };

  SharedFile(int file, bool is_imported);

  int file_;
  bool is_imported_;
  Header header_{};
};

}  // namespace simulated
