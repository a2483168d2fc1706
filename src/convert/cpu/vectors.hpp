#pragma once

// Chooses the CPU's vector instructions at run time. Only inner loops are compiled a second time,
// since a whole kernel in one function takes the compiler half a minute.
namespace cuvis_cuda::impl {

#ifdef __x86_64__
inline bool has_wide_vectors() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

// Runs the loop, with all that it calls compiled for AVX2.
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_wide_vectors(Loop loop) {
  loop();
}
#else
inline bool has_wide_vectors() { return false; }

template <class Loop>
void with_wide_vectors(Loop loop) {
  loop();
}
#endif

template <class Loop>
void with_best_vectors(Loop loop) {
  has_wide_vectors() ? with_wide_vectors(loop) : loop();
}

}  // namespace cuvis_cuda::impl
