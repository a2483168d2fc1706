#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "cuda/jit.hpp"
#include "cuda/pointer.hpp"

namespace cuvis_cuda::impl {

// A CUDA module loaded on one GPU, and the buffers that are bound to its texture references.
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

  // The format of a texture's elements, and the size of one.
  struct Texels {
    CUarray_format format;
    int channels;
    uint64_t bytes;
  };
  // Binds memory to a texture reference, and keeps `owner` alive until the reference is rebound or
  // the module is unloaded.
  void bind(CUtexref texture, AddressRange memory, Texels texels, std::shared_ptr<void> owner);

 private:
  Gpu& gpu_;
  std::mutex mutex_;
  std::map<CUtexref, std::shared_ptr<void>> bound_;
  // Kept because the driver loads kernels lazily, and may read the code again then.
  std::string code_;
  LoadedCode loaded_;
};

// A texture reference, which keeps its module loaded.
struct Texture {
  std::shared_ptr<Module> module;
  CUtexref reference;
};

}  // namespace cuvis_cuda::impl
