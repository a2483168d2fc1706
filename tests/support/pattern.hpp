#pragma once

#include <cstdint>
#include <string>

namespace test {

// Pseudo-random bytes that depend on the seed alone. Compare them as CHECK((a == b)), which keeps
// them out of a failure's report.
std::string pattern(uint64_t size, uint64_t seed);

}  // namespace test
