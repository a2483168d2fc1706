#pragma once

#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <string>

// The few calls of libtiff that the codecs need. They are declared here so that a build needs no
// header of libtiff's; their signatures are the same in all its versions since 4.1.
namespace cuvis_cuda::impl::tiff {

// The addresses of libtiff's functions.
struct Libtiff {
  struct Tiff;
  struct Options;
  using Transfer = int64_t (*)(void* client, void* bytes, int64_t size);
  using Seek = uint64_t (*)(void* client, uint64_t offset, int whence);
  using Close = int (*)(void* client);
  using Size = uint64_t (*)(void* client);
  using Handler = int (*)(Tiff*, void* user, const char* module, const char* format, va_list);
  using BlockCall = int64_t (*)(Tiff*, uint32_t block, void* bytes, int64_t size);

  Tiff* (*open)(const char* name, const char* mode, void* client, Transfer read, Transfer write,
                Seek, Close, Size, void* map, void* unmap);
  void (*cleanup)(Tiff*);
  int (*set_field)(Tiff*, uint32_t tag, ...);
  int (*has_codec)(uint16_t compression);
  int (*decode)(Tiff*, uint32_t block, void* stored, int64_t stored_size, void* to, int64_t size);
  BlockCall read_strip;
  BlockCall read_tile;
  BlockCall write_strip;

  // These came with libtiff 4.5, and are null before.
  Tiff* (*open_with_options)(const char* name, const char* mode, void* client, Transfer read,
                             Transfer write, Seek, Close, Size, void* map, void* unmap, Options*);
  Options* (*new_options)();
  void (*free_options)(Options*);
  void (*limit_allocations)(Options*, int64_t bytes);
  void (*set_error_handler)(Options*, Handler, void* user);
  void (*set_warning_handler)(Options*, Handler, void* user);

  // libdeflate's checksum; null unless libtiff uses that library.
  uint32_t (*adler32)(uint32_t start, const void* bytes, size_t size);
};

// Loads libtiff at the first call.
const Libtiff& libtiff();

// Throws unless libtiff is installed and has that compression.
void require_codec(uint64_t compression, const std::string& path);

}  // namespace cuvis_cuda::impl::tiff
