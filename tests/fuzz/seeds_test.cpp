#include <doctest/doctest.h>

#include "fuzz/targets.hpp"

using namespace cuvis_cuda::impl;

namespace {

// A seed that is refused would leave the fuzzer outside the code that it is meant for.
void check_seeds_and_their_neighbours(const fuzz::Target& target) {
  for (const std::string& seed : target.seeds()) {
    CHECK_EQ(target.refusal_of(seed), "");
    size_t refused = 0;
    for (size_t at = 0; at < seed.size(); ++at) {
      CAPTURE(at);
      std::string damaged = seed;
      damaged[at] = static_cast<char>(~damaged[at]);
      for (const std::string& input : {damaged, seed.substr(0, at)}) {
        if (!target.refusal_of(input).empty()) ++refused;
      }
    }
    CHECK(refused > 0);
  }
}

}  // namespace

TEST_CASE("fuzz: the seeds of headers are read, and damaged ones break no promise") {
  check_seeds_and_their_neighbours(fuzz::kHeader);
}

TEST_CASE("fuzz: the seeds of certificates are read, and damaged ones break no promise") {
  check_seeds_and_their_neighbours(fuzz::kCertificate);
}

TEST_CASE("fuzz: the seeds of steps are read, and damaged ones break no promise") {
  check_seeds_and_their_neighbours(fuzz::kSteps);
}

TEST_CASE("fuzz: the seeds of .npy files are read, and damaged ones break no promise") {
  check_seeds_and_their_neighbours(fuzz::kNpy);
}

TEST_CASE("fuzz: the seeds of TIFF files and texts are read, and damaged ones break no promise") {
  check_seeds_and_their_neighbours(fuzz::kTiff);
  check_seeds_and_their_neighbours(fuzz::kTiffText);
}

TEST_CASE("fuzz: the seeds of descriptors are read, and damaged ones break no promise") {
  check_seeds_and_their_neighbours(fuzz::kDescriptor);
}

TEST_CASE("fuzz: the seeds of payloads are read, and damaged ones break no promise") {
  check_seeds_and_their_neighbours(fuzz::kPayload);
}

TEST_CASE("fuzz: the seeds of socket messages are read, and damaged ones break no promise") {
  check_seeds_and_their_neighbours(fuzz::kSocket);
}
