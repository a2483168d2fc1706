#include "modules.hpp"

#include <elf.h>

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
  bool has_every_function = false;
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
      Function{name, module.device, std::move(parameters),
               attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)}));
}

Declarations scan(const char* image, const JitOptions& options) try {
  const bool is_fatbin = std::strncmp(image, kFatbinMagic, 4) == 0;
  if (is_fatbin || std::strncmp(image, ELFMAG, SELFMAG) == 0) {
    options.report("", "");
    return is_fatbin ? scan_fatbin(image) : scan_cubin(image);
  }
  auto declarations = scan_ptx(image);
  std::string info;
  for (const auto& [name, parameters] : declarations.kernels) {
    info += "ptxas info    : Compiling entry function '" + name + "' for 'sm_90'\n";
  }
  options.report(info, "");
  return declarations;
} catch (const PtxError& error) {
  options.report("", error.log);
  throw Failure{error.result};
}

void load(Module& module, const Declarations& declarations) {
  std::map<std::string, std::unique_ptr<Global>> globals;
  for (const auto& [name, variable] : declarations.variables) {
    globals[name] = std::make_unique<Global>(module.device, variable.size);
    variable.initial_bytes.copy(bytes_at(globals[name]->start), variable.size);
  }
  module.has_every_function = declarations.is_compressed;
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
  const auto module = std::make_shared<Module>();
  load(*module, scan(static_cast<const char*>(data), options));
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
  if (module.has_every_function && !module.functions.contains(&required(name))) {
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
