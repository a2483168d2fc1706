#include <type_traits>
#include <utility>

#include "thrown.hpp"

namespace {

template <class... Owners>
constexpr bool kMoveOnly =
    ((std::is_nothrow_move_constructible_v<Owners> && std::is_nothrow_move_assignable_v<Owners> &&
      !std::is_copy_constructible_v<Owners> && !std::is_copy_assignable_v<Owners>) &&
     ...);
static_assert(kMoveOnly<cc::Buffer, cc::Export, cc::Measurement, cc::Module, cc::Function,
                        cc::Texture, cc::Stream>);

}  // namespace

TEST_CASE("C++: an owner frees its handle when destroyed, assigned to or reset") {
  CUVIS_CUDA_MEM scoped = 0;
  {
    const cc::Buffer buffer = cc::allocate(test::device(), 8);
    scoped = buffer.get();
    CHECK(test::is_live(scoped));
  }
  CHECK_FALSE(test::is_live(scoped));

  cc::Buffer buffer = cc::allocate(test::device(), 8);
  const CUVIS_CUDA_MEM first = buffer.get();
  buffer = cc::allocate(test::device(), 16);
  CHECK_FALSE(test::is_live(first));
  CHECK_EQ(buffer.size(), 16);

  const CUVIS_CUDA_MEM second = buffer.get();
  buffer.reset();
  CHECK_FALSE(buffer);
  CHECK_FALSE(test::is_live(second));
}

TEST_CASE("C++: moving, releasing and adopting pass one handle along") {
  cc::Buffer source = cc::allocate(test::device(), 8);
  const CUVIS_CUDA_MEM handle = source.get();
  cc::Buffer& same = source;
  source = std::move(same);
  CHECK_EQ(source.get(), handle);

  cc::Buffer target(std::move(source));
  CHECK_FALSE(source);  // NOLINT(bugprone-use-after-move): the promise
  CHECK_EQ(target.release(), handle);
  CHECK_FALSE(target);
  CHECK(test::is_live(handle));

  CHECK_EQ(cc::Buffer::adopt(handle).size(), 8);
  CHECK_FALSE(test::is_live(handle));
}

TEST_CASE("C++: a shared reference outlives the first") {
  cc::Buffer first = cc::allocate_from(test::device(), "abc", 3);
  const cc::Buffer second = first.share();
  CHECK_NE(second.get(), first.get());
  CHECK_EQ(second.data(), first.data());
  first.reset();
  CHECK(cc::download<char>(second) == std::vector{'a', 'b', 'c'});
}

TEST_CASE("C++: a failed free is thrown by reset and not by the destructor") {
  cc::Buffer buffer = cc::allocate(test::device(), 8);
  const cc::Buffer twin = cc::Buffer::adopt(buffer.get());
  cc::Buffer triplet = cc::Buffer::adopt(buffer.get());
  buffer.reset();
  CHECK_THROWN(triplet.reset(), kHandle, "cuvis_cuda_mem_free");
  CHECK_FALSE(triplet);
}

TEST_CASE("C++: an error carries the status, the kind and the message of the C call") {
  const auto measurement = cc::Measurement::create();
  try {
    measurement.image("dark");
    FAIL("nothing was thrown");
  } catch (const cc::Error& error) {
    const std::string message = cuvis_cuda_last_error_msg();
    CHECK_THROWN(cc::allocate(test::device(), 0), kArgument, "cuvis_cuda_mem_alloc");
    CHECK_EQ(error.status(), status_not_available);
    CHECK(error.kind() == cc::ErrorKind::kNotFound);
    CHECK_EQ(error.what(), message);
  }
}

TEST_CASE("C++: a stream is freed once, by its last owner") {
  NEEDS_CUDA();
  void* first = nullptr;
  void* second = nullptr;
  {
    cc::Stream stream(0);
    cc::Stream other(0);
    first = stream.get();
    second = other.get();
    REQUIRE(first != nullptr);
    stream = std::move(other);
    CHECK_EQ(stream.get(), second);
    CHECK_NE(cuvis_cuda_stream_free(&first), status_ok);

    const cc::Stream adopted = cc::Stream::adopt(0, stream.release());
    CHECK(stream.get() == nullptr);
    CHECK_EQ(adopted.get(), second);
    adopted.synchronize();
  }
  CHECK_NE(cuvis_cuda_stream_free(&second), status_ok);
}
