#include <doctest/doctest.h>

#include "cuvis_cuda.hpp"
#include "support/files.hpp"
#include "support/target.hpp"

TEST_CASE("C++: a chain is saved, read back and run") {
  namespace cc = cuvis_cuda;
  const test::TemporaryFolder folder;
  cc::Steps{cc::steps::bin(2), cc::steps::matrix({{1, 0}, {0, 1}}, {0, 0.5}),
            cc::steps::argmax(2.0, {"a", "b"})}
      .save(folder / "chain.json");
  const cc::Steps chain = cc::Steps::load(folder / "chain.json");
  REQUIRE(chain.size() == 3);
  CHECK(chain.at(1).values == cc::Rows{{1, 0}, {0, 1}});
  CHECK(chain.at(2).threshold == 2.0);
  CHECK(chain.at(2).names == std::vector<std::string>{"a", "b"});
  CHECK_THROWS_WITH(
      cc::Steps{cc::steps::matrix({{1, 2}, {3}})},
      "cuvis_cuda::Steps::append: step 1 (matrix): a row has 1 numbers, and the first row 2");

  const std::vector<uint8_t> counts{9, 9, 1, 1, 3, 3, 3, 3, 1, 1, 1, 1};
  const cc::Buffer cube =
      cc::allocate_image(test::device(), {{3, 1, 4, cc::Format::kUint8}}, counts.data());
  std::vector<uint8_t> classes(3);
  cc::ConversionOptions options;
  options.steps = &chain;
  cc::download(cc::convert(cube, options), classes.data(), classes.size());
  CHECK(classes == std::vector<uint8_t>{0, 1, CUVIS_CUDA_CLASS_NONE});
}
