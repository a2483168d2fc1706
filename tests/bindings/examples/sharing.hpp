#pragma once

#include <string>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace test {

// The examples take a GPU if they see one.
inline Words example_environment() { return on_host() ? Words{"CUDA_VISIBLE_DEVICES="} : Words{}; }

inline std::string example_device() { return on_host() ? "the host device" : "GPU 0"; }

inline Outcome run_example(const std::string& name, Words arguments) {
  arguments.insert(arguments.begin(), built("bin/example-" + name));
  return run(arguments, example_environment());
}

// example-producer, from when its cube can be opened.
class Producer {
 public:
  explicit Producer(const std::string& header)
      : process_({built("bin/example-producer"), header, descriptor()}, example_environment()) {
    REQUIRE_EQ(process_.read_line(),
               "Sharing the cube on " + example_device() + ". Press Enter to stop.");
  }

  std::string descriptor() const { return folder_ / "cube.descriptor"; }
  Outcome stop() { return process_.finish(); }

 private:
  TemporaryFolder folder_;
  Process process_;
};

// 2 x 1 pixels of 3 uint8 channels, in the layout that loads without a kernel.
inline std::string write_small_cube(const TemporaryFolder& folder, const std::string& bytes,
                                    const std::string& wavelengths = "550, 670.5, 800") {
  folder.write("small.raw", bytes);
  return folder.write("small.hdr",
                      "ENVI\nsamples = 2\nlines = 1\nbands = 3\ndata type = 1\ninterleave = bip\n"
                      "wavelength units = nm\nwavelength = {" +
                          wavelengths + "}\n");
}

}  // namespace test
