#pragma once

#include <cstdint>

// The structs of the DLPack standard, version 1.0.
namespace cuvis_cuda::python::dlpack {

inline constexpr int32_t kCpu = 1;
inline constexpr int32_t kCuda = 2;
inline constexpr uint64_t kReadOnly = 1;
inline constexpr uint64_t kIsCopy = 2;

// DLTensor, with its DLDevice and DLDataType written out.
struct Tensor {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t dimensions;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
};

// DLManagedTensor, from before version 1.0.
struct Legacy {
  static constexpr const char* kName = "dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(Legacy*);
};

// DLManagedTensorVersioned.
struct Versioned {
  static constexpr const char* kName = "dltensor_versioned";

  uint32_t major;
  uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

}  // namespace cuvis_cuda::python::dlpack
