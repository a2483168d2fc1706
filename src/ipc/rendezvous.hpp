#pragma once

#include <string_view>
#include <vector>

#include "os/listener.hpp"
#include "os/process.hpp"

// What the environment says about where processes meet, and whom they trust.
namespace cuvis_cuda::impl {

constexpr const char* kSocketFolderVariable = "CUVIS_CUDA_SOCKET_DIR";
constexpr const char* kTrustedUsersVariable = "CUVIS_CUDA_TRUSTED_UIDS";
constexpr std::string_view kSocketPrefix = "cuvis_cuda-";

SocketAddress socket_of(const RandomId& process);

// This process's user, root, and those that the environment lists now.
class TrustedUsers {
 public:
  TrustedUsers();
  bool contains(uint32_t user) const;

 private:
  std::vector<uint32_t> listed_;
};

}  // namespace cuvis_cuda::impl
