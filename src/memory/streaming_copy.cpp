#include "memory/streaming_copy.hpp"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace cuvis_cuda::impl {

void streaming_copy(std::span<std::byte> target, const std::byte* source) {
  size_t done = 0;
#ifdef __SSE2__
  constexpr size_t kLine = 64;
  for (; done + kLine <= target.size(); done += kLine) {
#pragma GCC unroll 4
    for (size_t part = 0; part < kLine; part += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(target.data() + done + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done + part)));
    }
  }
  _mm_sfence();
#endif
  std::memcpy(target.data() + done, source + done, target.size() - done);
}

}  // namespace cuvis_cuda::impl
