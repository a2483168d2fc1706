#include "modules.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "contexts.hpp"
#include "controls.hpp"
#include "jit_options.hpp"
#include "regions.hpp"
#include "work.hpp"

namespace simulated {
namespace {

constexpr char kFatbinMagic[] = "\x50\xed\x55\xba";

struct Global : Region {
  Global(int home, size_t bytes)
      : Region(home, bytes), charge(home, bytes, Charge::kAllocated), addresses(bytes) {
    start = addresses.start();
    context = context_of(home);
    back_with_zeros(start, size);
  }
  CUmemAccess_flags access(int accessor) const override {
    return accessor == device ? kReadWrite : kNoAccess;
  }

  Charge charge;
  AddressRange addresses;
};

struct Module {
  int device = current_device();
  bool has_every_function = false;  // a fatbin may be compressed, so nothing in it is looked at
  std::string cubin;
  std::map<std::string, CUfunction> functions;
  std::map<std::string, CUdeviceptr> globals;
  std::map<std::string, CUtexref> textures;
};

auto& modules = *new Handles<CUmodule, Module>;
auto& functions = *new Handles<CUfunction, Function>;
auto& textures = *new Handles<CUtexref, Texture>;

void add_function(Module& module, const std::string& name,
                  std::optional<std::vector<Parameter>> parameters) {
  module.functions[name] = functions.add(std::make_shared<Function>(
      Function{module.device, std::move(parameters),
               attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)}));
}

std::string checked_cubin(const char* image) {
  Elf64_Ehdr header{};
  std::memcpy(&header, image, sizeof header);
  require(header.e_machine == EM_CUDA, CUDA_ERROR_INVALID_IMAGE);
  const unsigned target = header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags;
  require((target & 0xff) == 90, CUDA_ERROR_NO_BINARY_FOR_GPU);
  return {image, header.e_shoff};
}

void load_ptx(Module& module, const Declarations& declarations) {
  std::map<std::string, std::unique_ptr<Global>> globals;
  for (const auto& [name, variable] : declarations.variables) {
    globals[name] = std::make_unique<Global>(module.device, variable.size);
    variable.initial_bytes.copy(bytes_at(globals[name]->start), variable.size);
  }
  for (auto& [name, global] : globals) module.globals[name] = add_region(std::move(global));
  for (const auto& [name, parameters] : declarations.kernels)
    add_function(module, name, parameters);
  for (const auto& name : declarations.textures)
    module.textures[name] = textures.add(std::make_shared<Texture>());
}

template <class Value>
Value named(const std::map<std::string, Value>& symbols, const char* name) {
  const auto found = symbols.find(&required(name));
  require(found != symbols.end(), CUDA_ERROR_NOT_FOUND);
  return found->second;
}

SIMULATE(cuModuleLoadDataEx, 2010, kContext, CUmodule* handle, const void* data, unsigned count,
         CUjit_option* names, void** values) {
  require(handle != nullptr && data != nullptr);
  const JitOptions options(count, names, values);
  const auto* image = static_cast<const char*>(data);
  const auto module = std::make_shared<Module>();
  if (std::strncmp(image, kFatbinMagic, 4) == 0) {
    module->has_every_function = true;
  } else if (std::strncmp(image, ELFMAG, SELFMAG) == 0) {
    module->cubin = checked_cubin(image);
  } else {
    try {
      load_ptx(*module, scan_ptx(image));
    } catch (const PtxError& error) {
      options.report("", error.log);
      throw Failure{error.result};
    }
  }
  std::string info;
  for (const auto& [name, function] : module->functions) {
    info += "ptxas info    : Compiling entry function '" + name + "' for 'sm_90'\n";
  }
  options.report(info, "");
  *handle = modules.add(module);
}

SIMULATE(cuModuleUnload, 2000, kContext, CUmodule handle) {
  const auto module = modules.get(handle);
  wait_for(pending_work(module->device));
  modules.remove(handle);
  for (const auto& [name, function] : module->functions) functions.remove(function);
  for (const auto& [name, start] : module->globals) remove_region(start);
  for (const auto& [name, texture] : module->textures) textures.remove(texture);
}

SIMULATE(cuModuleGetFunction, 2000, kContext, CUfunction* function, CUmodule handle,
         const char* name) {
  Module& module = *modules.get(handle);
  const std::string section = std::string(".text.") + &required(name) + '\0';
  if (!module.functions.contains(name) &&
      (module.has_every_function || module.cubin.find(section) != std::string::npos)) {
    add_function(module, name, std::nullopt);
  }
  required(function) = named(module.functions, name);
}

SIMULATE(cuModuleGetGlobal, 3020, kContext, CUdeviceptr* start, size_t* size, CUmodule module,
         const char* name) {
  const Region& global = *region_at(named(modules.get(module)->globals, name));
  if (start != nullptr) *start = global.start;
  if (size != nullptr) *size = global.size;
}

SIMULATE(cuModuleGetTexRef, 2000, kContext, CUtexref* texture, CUmodule module, const char* name) {
  required(texture) = named(modules.get(module)->textures, name);
}

}  // namespace

Function& function_of(CUfunction handle) { return *functions.get(handle); }
Texture& texture_of(CUtexref handle) { return *textures.get(handle); }

}  // namespace simulated

uint64_t simulated_cuda_live_modules() {
  const std::lock_guard lock(simulated::driver_lock());
  return simulated::modules.size();
}
