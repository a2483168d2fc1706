#pragma once

#include <cstdint>

// The numbers that TIFF 6.0, BigTIFF, GeoTIFF and the programs that write them have assigned.
namespace cuvis_cuda::impl::tiff {

enum Tag : uint16_t {
  kNewSubfileType = 254,
  kOldSubfileType = 255,
  kImageWidth = 256,
  kImageLength = 257,
  kBitsPerSample = 258,
  kCompression = 259,
  kPhotometric = 262,
  kFillOrder = 266,
  kImageDescription = 270,
  kStripOffsets = 273,
  kOrientation = 274,
  kSamplesPerPixel = 277,
  kRowsPerStrip = 278,
  kStripByteCounts = 279,
  kPlanarConfiguration = 284,
  kPageName = 285,
  kPredictor = 317,
  kTileWidth = 322,
  kTileLength = 323,
  kTileOffsets = 324,
  kTileByteCounts = 325,
  kExtraSamples = 338,
  kSampleFormat = 339,
  kYCbCrSubsampling = 530,
  kImageDepth = 32997,
  kModelPixelScale = 33550,
  kModelTiePoints = 33922,
  kModelTransformation = 34264,
  kGeoKeyDirectory = 34735,
  kGeoDoubleParams = 34736,
  kGeoAsciiParams = 34737,
  kGdalMetadata = 42112,
  kGdalNoData = 42113,
  kImageJByteCounts = 50838,
  kImageJMetadata = 50839,
  kRpcCoefficients = 50844,
};

enum FieldType : uint8_t {
  kAscii = 2,
  kShort = 3,
  kLong = 4,
  kFloat = 11,
  kDouble = 12,
  kLong8 = 16,
};

enum Compression : uint16_t {
  kUncompressed = 1,
  kLzw = 5,
  kJpeg = 7,
  kDeflate = 8,
  kPackBits = 32773,
  kOldDeflate = 32946,
  kLzma = 34925,
  kZstd = 50000,
};

enum Photometric : uint8_t { kMinIsBlack = 1, kPalette = 3, kYCbCr = 6 };
enum PlanarConfiguration : uint8_t { kContiguous = 1, kSeparate = 2 };
enum Predictor : uint8_t { kNoPredictor = 1, kHorizontal = 2, kFloatingPoint = 3 };
enum SampleFormat : uint8_t { kUnsigned = 1, kSigned = 2, kReal = 3, kUndefined = 4 };

constexpr uint16_t kClassicVersion = 42;
constexpr uint16_t kBigTiffVersion = 43;

}  // namespace cuvis_cuda::impl::tiff
