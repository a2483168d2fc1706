#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "cuda/jit.hpp"
#include "cuda/pointer.hpp"

namespace cuvis_cuda::impl {

class Module : Immovable {
 public:
  Module(Gpu& gpu, std::string_view code, const cuvis_cuda_jit_options_t& options);
  ~Module();

  Gpu& gpu() const { return gpu_; }
  double compile_ms() const { return loaded_.compile_ms; }
  const std::string& info_log() const { return loaded_.info_log; }

  CUfunction function(const char* name) const;
  AddressRange global(const char* name) const;
  CUtexref texture(const char* name) const;

  struct Texels {
    CUarray_format format;
    int channels;
    uint64_t bytes;
  };
  // Keeps `owner` until the reference is bound anew or the module is unloaded.
  void bind(CUtexref texture, AddressRange memory, Texels texels, std::shared_ptr<void> owner);

 private:
  Gpu& gpu_;
  std::mutex mutex_;
  std::map<CUtexref, std::shared_ptr<void>> bound_;
  // The driver loads kernels lazily, and may read the code then.
  std::string code_;
  LoadedCode loaded_;
};

struct Texture {
  std::shared_ptr<Module> module;
  CUtexref reference;
};

}  // namespace cuvis_cuda::impl
