// Preloaded into the program, to bring about at an exact moment what CLI_FAULT names.
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "cuvis_cuda.h"

namespace {

bool is_importer = false;
bool is_subscriber = false;
int flushes = 0;
int downloads = 0;

bool is_wanted(std::string_view fault) {
  const char* wanted = std::getenv("CLI_FAULT");
  return wanted != nullptr && wanted == fault;
}

__attribute__((constructor)) void at_start(int argc, char** argv) {
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (is_wanted("exporter hangs") && command.ends_with("-exporter")) {
    while (true) pause();
  }
  is_importer = command.ends_with("-importer");
  if (is_wanted("importer dies") && is_importer) std::raise(SIGKILL);
  is_subscriber = command.ends_with("-subscriber");
}

}  // namespace

CUVIS_STATUS cuvis_cuda_measurement_load(const CUVIS_CHAR* i_path, int i_device,
                                         const cuvis_cuda_load_options_t* i_pOptions,
                                         CUVIS_MESU* o_pMesu) {
  const auto load =
      reinterpret_cast<decltype(&cuvis_cuda_measurement_load)>(dlsym(RTLD_NEXT, __func__));
  if (is_wanted("slow load")) usleep(400'000);
  if (is_wanted("interrupted load")) std::raise(SIGINT);
  const CUVIS_STATUS status = load(i_path, i_device, i_pOptions, o_pMesu);
  if (is_wanted("interrupted load") && status == status_ok) std::abort();
  return status;
}

CUVIS_STATUS cuvis_cuda_conversion_convert_file(CUVIS_CUDA_CONVERSION i_conversion,
                                                CUVIS_CUDA_FILE i_source, const CUVIS_CHAR* i_path,
                                                int i_withFlags,
                                                const cuvis_cuda_save_options_t* i_pOptions) {
  const auto convert =
      reinterpret_cast<decltype(&cuvis_cuda_conversion_convert_file)>(dlsym(RTLD_NEXT, __func__));
  if (is_wanted("interrupted conversion")) std::raise(SIGINT);
  const CUVIS_STATUS status = convert(i_conversion, i_source, i_path, i_withFlags, i_pOptions);
  if (is_wanted("interrupted conversion") && status == status_ok) std::abort();
  return status;
}

CUVIS_STATUS cuvis_cuda_mem_download(CUVIS_CUDA_MEM i_mem, uint64_t i_offset, void* o_pTarget,
                                     uint64_t i_size) {
  const auto download =
      reinterpret_cast<decltype(&cuvis_cuda_mem_download)>(dlsym(RTLD_NEXT, __func__));
  const CUVIS_STATUS status = download(i_mem, i_offset, o_pTarget, i_size);
  if (is_subscriber && is_wanted("a bit flips in a late frame") && ++downloads == 20) {
    static_cast<uint8_t*>(o_pTarget)[i_size - 1] ^= 1;
  }
  return status;
}

// A save flushes its data, its header and their folder.
int fsync(int fd) {
  if (++flushes == 1 && is_wanted("stopped at the first save")) std::raise(SIGSTOP);
  const bool is_full = is_wanted("full disk") || (is_wanted("disk holds two cubes") && flushes > 6);
  if (!is_full) return static_cast<int>(syscall(SYS_fsync, fd));
  errno = ENOSPC;
  return -1;
}

CUVIS_STATUS cuvis_cuda_mem_upload(CUVIS_CUDA_MEM i_mem, uint64_t i_offset, const void* i_pSource,
                                   uint64_t i_size) {
  if (is_importer && is_wanted("importer's writes are lost")) return status_ok;
  const auto upload =
      reinterpret_cast<decltype(&cuvis_cuda_mem_upload)>(dlsym(RTLD_NEXT, __func__));
  return upload(i_mem, i_offset, i_pSource, i_size);
}
