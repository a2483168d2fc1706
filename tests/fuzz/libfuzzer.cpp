// fuzzer --TARGET [LIBFUZZER OPTION]... FOLDER|FILE: a folder is the corpus, and gets the seeds.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>

#include "fuzz/targets.hpp"

using namespace cuvis_cuda::impl;

namespace {

const fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span words(*argv, static_cast<size_t>(*argc));
  for (const auto* target :
       {&fuzz::kHeader, &fuzz::kNpy, &fuzz::kTiff, &fuzz::kTiffText, &fuzz::kCertificate,
        &fuzz::kSteps, &fuzz::kDescriptor, &fuzz::kPayload, &fuzz::kSocket}) {
    if (words.size() > 1 && words[1] == format_text("--{}", target->name)) chosen = target;
  }
  if (chosen == nullptr) {
    std::fputs("the first argument names a target, as --header does\n", stderr);
    std::exit(2);
  }
  if (!std::filesystem::is_directory(words.back())) return 0;
  for (int number = 0; const std::string& seed : chosen->seeds()) {
    std::ofstream(format_text("{}/seed-{}", words.back(), ++number)) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->refusal_of({reinterpret_cast<const char*>(data), size});
  return 0;
}
