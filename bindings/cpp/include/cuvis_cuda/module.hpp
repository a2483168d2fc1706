/**
 * @file
 * Loading and launching GPU code.
 */
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "buffer.hpp"
#include "view.hpp"

namespace cuvis_cuda {

/** What to use when a fatbin has no cubin for exactly this GPU. */
enum class JitFallback {
  kPreferPtx = CUVIS_CUDA_JIT_PREFER_PTX,       ///< Compile its PTX.
  kPreferBinary = CUVIS_CUDA_JIT_PREFER_BINARY  ///< Take a compatible cubin.
};

/** How the driver compiles PTX. Zero means the default. */
struct JitOptions {
  uint32_t max_registers = 0;      ///< Per thread.
  uint32_t threads_per_block = 0;  ///< The block size that must be possible; excludes `target`.
  std::optional<uint32_t> optimization_level = {};  ///< 0 to 4; by default 4.
  uint32_t target = 0;                              ///< 10 * major + minor.
  JitFallback fallback = JitFallback::kPreferPtx;   ///< For a fatbin.
  bool debug_info = false;                          ///< Generate debug information.
  bool line_info = false;                           ///< Generate line numbers.
  bool verbose = false;                             ///< Write more to the info log.
};

/** What loading a module took. */
struct ModuleInfo {
  double compile_ms = 0;  ///< Time in the compiler and linker, as the driver reports it.
  std::string info_log;   ///< What the compiler said.
};

/** What a kernel needs. */
using FunctionAttributes = cuvis_cuda_function_attributes_t;

/** The size of a grid or a block. */
struct Extent {
  uint32_t x = 1;  ///< The first dimension.
  uint32_t y = 1;  ///< The second.
  uint32_t z = 1;  ///< The third.
};

/** The shape of a launch. */
struct Launch {
  Extent grid = {};           ///< In blocks.
  Extent block = {};          ///< In threads.
  uint64_t shared_bytes = 0;  ///< Dynamic shared memory per block.
  void* stream = nullptr;     ///< The stream to launch on.
};

/// @cond
namespace detail {

inline cuvis_cuda_jit_options_t for_c(const JitOptions& options) {
  auto given = sized<cuvis_cuda_jit_options_t>();
  if (options.optimization_level) given.flags |= CUVIS_CUDA_JIT_OPTIMIZATION_SET;
  if (options.debug_info) given.flags |= CUVIS_CUDA_JIT_DEBUG_INFO;
  if (options.line_info) given.flags |= CUVIS_CUDA_JIT_LINE_INFO;
  if (options.verbose) given.flags |= CUVIS_CUDA_JIT_VERBOSE;
  given.max_registers = options.max_registers;
  given.threads_per_block = options.threads_per_block;
  given.optimization_level = options.optimization_level.value_or(0);
  given.target = options.target;
  given.fallback = static_cast<int32_t>(options.fallback);
  return given;
}

inline const void* kernel_value(const Buffer& buffer) { return buffer.data(); }

template <class T>
T* kernel_value(const View<T>& view) {
  return view.data();
}

template <class T>
auto kernel_value(const T& value) {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                "a kernel takes a Buffer, a View, or a value that can be copied as bytes");
  return value;
}

}  // namespace detail
/// @endcond

/** A kernel, which keeps its module loaded. */
class Function : public Owner<Function, cuvis_cuda_function_free> {
 public:
  /** What it needs. */
  FunctionAttributes attributes() const {
    return detail::output_of<cuvis_cuda_function_get_attributes>(get());
  }

  /**
   * Enqueues the kernel and returns. A Buffer or a View is passed as its pointer. Any other
   * argument is passed as its bytes, unconverted, so it must have exactly the parameter's type.
   */
  template <class... Arguments>
  void launch(const Launch& shape, const Arguments&... arguments) const {
    [&](const auto&... values) {
      const std::array<const void*, sizeof...(values)> pointers{{&values...}};
      this->launch_raw(shape, pointers.data(), pointers.size());
    }(detail::kernel_value(arguments)...);
  }

  /** As launch(), with @p count pointers, one to the value of each parameter. */
  void launch_raw(const Launch& shape, const void* const* arguments, uint64_t count) const {
    const cuvis_cuda_launch_t given{sizeof(cuvis_cuda_launch_t),
                                    {shape.grid.x, shape.grid.y, shape.grid.z},
                                    {shape.block.x, shape.block.y, shape.block.z},
                                    shape.shared_bytes,
                                    shape.stream};
    check(cuvis_cuda_function_launch(get(), &given, arguments, count));
  }
};

/** A texture reference, which keeps its module loaded. Its binding outlives it. */
class Texture : public Owner<Texture, cuvis_cuda_texture_free> {
 public:
  /** Binds a whole buffer, as texels of 1, 2 or 4 elements. The module keeps the buffer alive. */
  void bind(const Buffer& buffer, Format format, int channels = 1) const {
    check(cuvis_cuda_texture_bind(get(), buffer.get(), static_cast<int>(format), channels));
  }
};

/** Code on a GPU. It is unloaded once all that was looked up in it is gone too. */
class Module : public Owner<Module, cuvis_cuda_module_free> {
 public:
  /** Loads PTX, a cubin or a fatbin from memory. */
  static Module load(int device, std::string_view code, const JitOptions& options = {}) {
    const auto given = detail::for_c(options);
    return adopt(
        detail::output_of<cuvis_cuda_module_load>(device, code.data(), code.size(), &given));
  }

  /** Loads the same from a file. */
  static Module load_file(int device, const std::string& path, const JitOptions& options = {}) {
    const auto given = detail::for_c(options);
    return adopt(detail::output_of<cuvis_cuda_module_load_file>(
        device, detail::c_text("Module::load_file", path), &given));
  }

  /** The compile time and the info log. */
  ModuleInfo info() const {
    const auto found = detail::output_of<cuvis_cuda_module_get_info>(get());
    return {found.compile_ms, found.info_log};
  }

  /** Looks up a kernel by its mangled name. */
  Function function(const std::string& name) const {
    return Function::adopt(detail::output_of<cuvis_cuda_module_get_function>(
        get(), detail::c_text("Module::function", name)));
  }

  /** Looks up a global variable, as a buffer of its size. */
  Buffer global(const std::string& name) const {
    return Buffer::adopt(detail::output_of<cuvis_cuda_module_get_global>(
        get(), detail::c_text("Module::global", name)));
  }

  /** Looks up a texture reference. */
  Texture texture(const std::string& name) const {
    return Texture::adopt(detail::output_of<cuvis_cuda_module_get_texture>(
        get(), detail::c_text("Module::texture", name)));
  }
};

}  // namespace cuvis_cuda
