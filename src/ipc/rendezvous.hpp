#pragma once

#include <string_view>
#include <vector>

#include "os/listener.hpp"
#include "os/process.hpp"

// The environment variables that say where sockets are created and which users are trusted.
namespace cuvis_cuda::impl {

constexpr const char* kSocketFolderVariable = "CUVIS_CUDA_SOCKET_DIR";
constexpr const char* kTrustedUsersVariable = "CUVIS_CUDA_TRUSTED_UIDS";
constexpr std::string_view kSocketPrefix = "cuvis_cuda-";

SocketAddress socket_of(const RandomId& process);

// The users that this process shares memory with: its own, root, and those that the environment
// lists when the object is constructed.
class TrustedUsers {
 public:
  TrustedUsers();
  bool contains(uint32_t user) const;

 private:
  std::vector<uint32_t> listed_;
};

}  // namespace cuvis_cuda::impl
