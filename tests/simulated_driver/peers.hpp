#pragma once

namespace simulated {

bool can_access_peer(int device, int peer);

// Context-level access, which covers only what cuMemAlloc gave.
bool is_peer_enabled(int device, int peer);
void enable_peer(int device, int peer);

}  // namespace simulated
