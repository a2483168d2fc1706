#include "system_calls.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string_view>

namespace {

thread_local test::SystemCalls* current = nullptr;

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int failure(int code) {
  errno = code;
  return -1;
}

}  // namespace

test::SystemCalls::SystemCalls() { current = this; }
test::SystemCalls::~SystemCalls() { current = nullptr; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" int rename(const char* from, const char* to) noexcept {
  const int code = current != nullptr && current->before_rename ? current->before_rename() : 0;
  return code != 0 ? failure(code) : original<int(const char*, const char*)>("rename")(from, to);
}

extern "C" int access(const char* path, int mode) noexcept {
  const bool hidden =
      current != nullptr && current->hides_proc && std::string_view(path).starts_with("/proc/");
  return hidden ? failure(ENOENT) : original<int(const char*, int)>("access")(path, mode);
}

extern "C" DIR* opendir(const char* path) {
  if (current != nullptr) ++current->folders_listed;
  return original<DIR*(const char*)>("opendir")(path);
}

extern "C" int usleep(useconds_t microseconds) {
  if (current != nullptr) ++current->sleeps;
  return original<int(useconds_t)>("usleep")(microseconds);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
