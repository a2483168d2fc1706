#include "modules.hpp"
#include "regions.hpp"

namespace simulated {
namespace {

size_t size_of(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
      return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4;
    default:
      throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

SIMULATE(cuTexRefSetFormat, 2000, kContext, CUtexref texture, CUarray_format format,
         int components) {
  require(components == 1 || components == 2 || components == 4);
  texture_of(texture).element_size = size_of(format) * static_cast<size_t>(components);
}

SIMULATE(cuTexRefSetFlags, 2000, kContext, CUtexref texture, unsigned flags) {
  constexpr unsigned kKnown = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES |
                              CU_TRSF_SRGB | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
  texture_of(texture);
  require((flags & ~kKnown) == 0);
}

SIMULATE(cuTexRefSetAddress, 3020, kContext, size_t* offset, CUtexref texture, CUdeviceptr start,
         size_t size) {
  const auto alignment = static_cast<size_t>(attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT));
  const auto width =
      static_cast<size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH));
  require(size / texture_of(texture).element_size <= width);
  require(size == 0 || !regions_of(start, size).empty());
  const size_t misalignment = alignment == 0 ? 0 : start % alignment;
  if (misalignment != 0 || offset != nullptr) required(offset) = misalignment;
}

}  // namespace
}  // namespace simulated
