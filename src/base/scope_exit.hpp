#pragma once

#include <utility>

#include "base/immovable.hpp"

namespace cuvis_cuda::impl {

// A scope guard that runs an action when it is destroyed.
template <class Action>
class ScopeExit : Immovable {
 public:
  explicit ScopeExit(Action action) : action_(std::move(action)) {}
  ~ScopeExit() { action_(); }

 private:
  Action action_;
};

}  // namespace cuvis_cuda::impl
