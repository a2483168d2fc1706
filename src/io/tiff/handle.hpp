#pragma once

#include <exception>
#include <span>
#include <string>

#include "io/tiff/libtiff.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl::tiff {

// An open TIFF of libtiff's, for one thread at a time. libtiff reads and writes it through this
// object, and so can neither map nor change a file. Its messages go to the library's log.
class Handle : Immovable {
 public:
  // What libtiff takes for the file: `start`, and from there on the bytes of `rest`, if any.
  struct Contents {
    std::string start;
    const InputFile* rest = nullptr;
  };

  // Empty contents open it for writing, which appends to them. `name` is for messages.
  Handle(Contents contents, std::string name, uint64_t max_allocation);
  ~Handle();

  void set(uint32_t tag, uint64_t value);

  // Each of these returns whether it worked. decode() takes the stored bytes from the caller.
  bool decode(std::span<std::byte> stored, std::span<std::byte> to);
  // As decode(), for a size that may be wrong, so that libtiff's warnings mean nothing.
  bool try_to_decode(std::span<std::byte> stored, std::span<std::byte> to);
  bool read_block(bool is_tile, uint64_t block, std::span<std::byte> to);
  // Returns the stored bytes of the first strip. It may change `rows`.
  std::string encode(std::span<std::byte> rows);

  // Whether the last decode() failed for its last byte alone. If in doubt, false.
  bool fell_short_by_one_byte() const { return reason_.ends_with("(short 1 bytes)"); }
  // Logs libtiff's reason for the last failure, and throws an error that gives it after `what`.
  [[noreturn]] void fail_with_reason(std::string_view what) const;

 private:
  static int64_t read(void* self, void* bytes, int64_t size);
  static int64_t write(void* self, void* bytes, int64_t size);
  static uint64_t seek(void* self, uint64_t offset, int whence);
  static uint64_t size(void* self);
  template <bool kIsError>
  static int report(Libtiff::Tiff* tiff, void* self, const char* module, const char* format,
                    va_list arguments);

  const Libtiff& calls_;
  Contents contents_;
  std::string name_;
  uint64_t position_ = 0;
  bool is_trying_ = false;
  std::string reason_;
  std::exception_ptr callback_failure_;
  Libtiff::Tiff* tiff_ = nullptr;
};

}  // namespace cuvis_cuda::impl::tiff
