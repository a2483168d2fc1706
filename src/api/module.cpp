#include "api/handles.hpp"
#include "cuda/code.hpp"
#include "cuda/function.hpp"
#include "image/texture.hpp"
#include "memory/wrap.hpp"
#include "os/input_file.hpp"

using namespace cuvis_cuda::impl;

namespace {

Gpu& gpu_for_code(int device) {
  if (device == CUVIS_CUDA_DEVICE_HOST) {
    fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE, "the host device runs no GPU code; name a GPU");
  }
  return gpu_at(device);
}

}  // namespace

CUVIS_STATUS cuvis_cuda_module_load(int i_device, const void* i_pCode, uint64_t i_size,
                                    const cuvis_cuda_jit_options_t* i_pOptions,
                                    CUVIS_CUDA_MODULE* o_pModule) {
  return guarded(__func__, [&] {
    auto& module = required(o_pModule, "o_pModule");
    const std::string_view code(static_cast<const char*>(non_null(i_pCode, "i_pCode")), i_size);
    module = handles().add(
        std::make_shared<Module>(gpu_for_code(i_device), code, read_options(i_pOptions)));
  });
}

CUVIS_STATUS cuvis_cuda_module_load_file(int i_device, const CUVIS_CHAR* i_path,
                                         const cuvis_cuda_jit_options_t* i_pOptions,
                                         CUVIS_CUDA_MODULE* o_pModule) {
  return guarded(__func__, [&] {
    auto& module = required(o_pModule, "o_pModule");
    const char* path = non_null(i_path, "i_path");
    Gpu& gpu = gpu_for_code(i_device);
    const std::string code = InputFile(path).read_all(kMaxCodeBytes);
    try {
      module = handles().add(std::make_shared<Module>(gpu, code, read_options(i_pOptions)));
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", path, error.what());
    }
  });
}

CUVIS_STATUS cuvis_cuda_module_get_info(CUVIS_CUDA_MODULE i_module,
                                        cuvis_cuda_module_info_t* o_pInfo) {
  return guarded(__func__, [&] {
    const auto module = handles().get<Module>(i_module);
    write_sized(o_pInfo, "o_pInfo",
                {.compile_ms = module->compile_ms(), .info_log = module->info_log().c_str()});
  });
}

CUVIS_STATUS cuvis_cuda_module_free(CUVIS_CUDA_MODULE* i_module) {
  return guarded(__func__, [&] { handles().take<Module>(required(i_module, "i_module")); });
}

CUVIS_STATUS cuvis_cuda_module_get_function(CUVIS_CUDA_MODULE i_module, const CUVIS_CHAR* i_name,
                                            CUVIS_CUDA_FUNCTION* o_pFunction) {
  return guarded(__func__, [&] {
    auto& function = required(o_pFunction, "o_pFunction");
    function = handles().add(
        std::make_shared<Function>(handles().get<Module>(i_module), non_null(i_name, "i_name")));
  });
}

CUVIS_STATUS cuvis_cuda_module_get_global(CUVIS_CUDA_MODULE i_module, const CUVIS_CHAR* i_name,
                                          CUVIS_CUDA_MEM* o_pMem) {
  return guarded(__func__, [&] {
    auto& mem = required(o_pMem, "o_pMem");
    const auto module = handles().get<Module>(i_module);
    const AddressRange global = module->global(non_null(i_name, "i_name"));
    mem = handles().add(
        wrap_private({&device_at(module->gpu().ordinal()), global.start, global.size}, module));
  });
}

CUVIS_STATUS cuvis_cuda_module_get_texture(CUVIS_CUDA_MODULE i_module, const CUVIS_CHAR* i_name,
                                           CUVIS_CUDA_TEXTURE* o_pTexture) {
  return guarded(__func__, [&] {
    auto& texture = required(o_pTexture, "o_pTexture");
    const auto module = handles().get<Module>(i_module);
    texture = handles().add(
        std::make_shared<Texture>(Texture{module, module->texture(non_null(i_name, "i_name"))}));
  });
}

CUVIS_STATUS cuvis_cuda_function_get_attributes(CUVIS_CUDA_FUNCTION i_function,
                                                cuvis_cuda_function_attributes_t* o_pAttributes) {
  return guarded(__func__, [&] {
    write_sized(o_pAttributes, "o_pAttributes", handles().get<Function>(i_function)->attributes());
  });
}

CUVIS_STATUS cuvis_cuda_function_launch(CUVIS_CUDA_FUNCTION i_function,
                                        const cuvis_cuda_launch_t* i_pLaunch,
                                        const void* const* i_ppArguments, uint64_t i_count) {
  return guarded(__func__, [&] {
    if (i_count > 0) non_null(i_ppArguments, "i_ppArguments");
    handles()
        .get<Function>(i_function)
        ->launch(read_sized(i_pLaunch, "i_pLaunch"), {i_ppArguments, i_count});
  });
}

CUVIS_STATUS cuvis_cuda_function_free(CUVIS_CUDA_FUNCTION* i_function) {
  return guarded(__func__, [&] { handles().take<Function>(required(i_function, "i_function")); });
}

CUVIS_STATUS cuvis_cuda_texture_bind(CUVIS_CUDA_TEXTURE i_texture, CUVIS_CUDA_MEM i_mem,
                                     int i_format, int i_channels) {
  return guarded(__func__, [&] {
    bind_texture(*handles().get<Texture>(i_texture), handles().get<Buffer>(i_mem), i_format,
                 i_channels);
  });
}

CUVIS_STATUS cuvis_cuda_texture_free(CUVIS_CUDA_TEXTURE* i_texture) {
  return guarded(__func__, [&] { handles().take<Texture>(required(i_texture, "i_texture")); });
}
