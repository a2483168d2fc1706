#include "memory/transfer/streaming_copy.hpp"

#include <algorithm>
#include <cstring>

#include "base/bytes.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace cuvis_cuda::impl {
namespace {

#ifdef __x86_64__
// The target must be aligned to a vector. Returns how many bytes it has copied.
__attribute__((target("avx"))) size_t stream_vectors(std::span<std::byte> target,
                                                     const std::byte* source) {
  const size_t length = target.size() / sizeof(__m256i) * sizeof(__m256i);
#pragma GCC unroll 2
  for (size_t done = 0; done < length; done += sizeof(__m256i)) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(target.data() + done),
                        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source + done)));
  }
  _mm_sfence();
  return length;
}
#endif

}  // namespace

void streaming_copy(std::span<std::byte> target, const std::byte* source) {
  size_t done = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) {
    const Address start = address_of(target.data());
    done = std::min<size_t>(round_up(start, sizeof(__m256i)) - start, target.size());
    std::memcpy(target.data(), source, done);
    done += stream_vectors(target.subspan(done), source + done);
  }
#endif
  std::memcpy(target.data() + done, source + done, target.size() - done);
}

}  // namespace cuvis_cuda::impl
