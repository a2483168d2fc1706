/* Calls the library through dlopen, for the Haskell and OCaml bindings.
 *
 * The last error belongs to the OS thread. Back in its runtime, a Haskell thread may move to
 * another, and an OCaml finaliser may make a failing call of its own. So the error is copied here,
 * within the foreign call that caused it.
 */
#ifndef CUVIS_CUDA_CHECKED_CALL_H
#define CUVIS_CUDA_CHECKED_CALL_H

#include <cuvis_cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct failure {
  int kind;
  char* message;
};

/* Gives NULL if `function` succeeds, and otherwise a failure for the caller to free(). The C
 * compiler checks the arguments against the function's declaration. */
#define CHECKED_CALL(function, ...)                                                 \
  __extension__({                                                                   \
    static void* cache;                                                             \
    __typeof__(&function) found = (__typeof__(&function))lookup(&cache, #function); \
    !found ? not_loaded() : found(__VA_ARGS__) == status_ok ? NULL : last_error();  \
  })

/* Asking the library's own handle passes over an SDK that has the same names. */
static inline void* lookup(void** cache, const char* name) {
  void* symbol = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
  if (symbol != NULL) return symbol;
  void* library = dlopen("libcuvis_cuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) return NULL;
  symbol = dlsym(library, name);
  __atomic_store_n(cache, symbol, __ATOMIC_RELEASE);
  return symbol;
}

static inline struct failure* new_failure(int kind, const char* cause, const char* way_out) {
  const size_t size = strlen(cause) + strlen(way_out) + 1;
  struct failure* failure = malloc(sizeof *failure + size);
  /* As both runtimes do when they cannot allocate; NULL would mean success. */
  if (failure == NULL) abort();
  failure->kind = kind;
  failure->message = (char*)(failure + 1);
  (void)snprintf(failure->message, size, "%s%s", cause, way_out);
  return failure;
}

static inline struct failure* not_loaded(void) {
  return new_failure(CUVIS_CUDA_ERROR_NOT_AVAILABLE, dlerror(),
                     "; install the cuvis_cuda library that came with this binding, or add its "
                     "folder to LD_LIBRARY_PATH");
}

static inline struct failure* last_error(void) {
  static void* kind_cache;
  static void* message_cache;
  int (*kind)(void) = (int (*)(void))lookup(&kind_cache, "cuvis_cuda_last_error_kind");
  if (kind == NULL) return not_loaded();
  const char* (*message)(void) =
      (const char* (*)(void))lookup(&message_cache, "cuvis_cuda_last_error_msg");
  return message == NULL ? not_loaded() : new_failure(kind(), message(), "");
}

#endif
