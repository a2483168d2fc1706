#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "cuvis_cuda.h"

// The ends of a conversation in which either may be stopped or killed.
namespace survival {

// In a file, so that neither end waits for the other to read it.
struct Noticeboard {
  std::atomic<uint64_t> posted;    // exports; each holds the cube of its number
  std::atomic<uint64_t> tried;     // the newest that an importer has turned to
  std::atomic<uint64_t> checked;   // cubes, frames and windows
  std::atomic<uint64_t> followed;  // times that a subscriber got a successor's frames
  std::array<CUVIS_CUDA_IPC_DESCRIPTOR, 64> descriptors;

  static Noticeboard& in(const std::string& path);
};

class Role {
 public:
  Role() = default;
  Role(const Role&) = delete;
  Role& operator=(const Role&) = delete;
  virtual ~Role() = default;

  // Does a little, and ends whatever the other end does. Throws at a wrong byte, and at an error
  // that the other end's fate does not explain.
  virtual void step() = 0;
};

enum class Kind : uint8_t { kFrames, kLines, kLiveMeasurements, kLiveLines };
constexpr size_t kKinds = 4;

struct Cast {
  Noticeboard& board;
  std::string channel;
  Kind kind;  // of that channel
  int backend;
  uint64_t seed;
  bool is_victim;
};

// "exporter", "importer", "publisher" or "subscriber".
std::unique_ptr<Role> play(const std::string& role, const Cast& cast);

}  // namespace survival
