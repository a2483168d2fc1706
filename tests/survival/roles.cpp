#include "survival/roles.hpp"

#include <algorithm>
#include <deque>

#include "channel/stress.hpp"
#include "survival/terms.hpp"

using namespace test;

namespace survival {
namespace {

void rest() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

class Player : public Role {
 public:
  explicit Player(const Cast& cast) : cast_(cast), dice_(cast.seed) {}

 protected:
  // Short, so that a stopped peer costs little; it grows until a slow one can answer.
  int patience_ms() const { return patience_ms_; }

  bool went_well(CUVIS_STATUS status, std::initializer_list<int> excuses = {}) {
    patience_ms_ = status == status_timeout ? std::min(2 * patience_ms_, 1000) : 1;
    if (status == status_timeout) return false;
    if (status != status_ok && std::ranges::count(excuses, cuvis_cuda_last_error_kind()) > 0) {
      return false;
    }
    check(status);
    return true;
  }

  const Cast& cast() const { return cast_; }
  Noticeboard& board() const { return cast_.board; }
  stress::Dice& dice() { return dice_; }

 private:
  Cast cast_;
  stress::Dice dice_;
  int patience_ms_ = 1;
};

// Some cubes are checked only after others have come and gone, or their owner has.
class Reader : public Player {
 public:
  using Player::Player;

 protected:
  void check_now_or_later(Mem mem, uint64_t seed) {
    if (dice().one_in(2)) {
      std::swap(mem, kept_);
      std::swap(seed, kept_seed_);
    }
    if (mem == 0) return;
    expect_cube(mem, seed);
    ++board().checked;
  }

 private:
  Mem kept_;
  uint64_t kept_seed_ = 0;
};

class Exporter : public Player {
 public:
  using Player::Player;

  void step() override {
    const uint64_t number = board().posted + 1;
    // Staying close behind, the importer never reads a descriptor that is being overwritten.
    if (!exports_.empty() && number > board().tried + 2) {
      rest();
      return;
    }
    board().descriptors[number % board().descriptors.size()] =
        exports_.emplace_back(cast().backend, number).descriptor;
    board().posted = number;
    if (exports_.size() > 3) exports_.pop_front();
  }

 private:
  std::deque<Shared> exports_;
};

class Importer : public Reader {
 public:
  using Reader::Reader;

  void step() override {
    const uint64_t newest = board().posted;
    if (newest == 0) {
      rest();
      return;
    }
    const uint64_t number = newest - dice().below(std::min<uint64_t>(newest, 4));
    const auto descriptor = board().descriptors[number % board().descriptors.size()];
    board().tried = newest;
    const cuvis_cuda_open_options_t options{.struct_size = sizeof options,
                                            .timeout_ms = static_cast<uint32_t>(patience_ms())};
    Mem mem;
    if (!went_well(cuvis_cuda_ipc_open(&descriptor, &options, mem.out()),
                   {CUVIS_CUDA_ERROR_ENDED, CUVIS_CUDA_ERROR_UNREACHABLE})) {
      rest();
      return;
    }
    check_now_or_later(std::move(mem), number);
  }
};

// Only a victim starts anew, so a survivor's channel would run out of any slots that it lost.
class Sender : public Player {
 public:
  using Player::Player;

  void step() override {
    if (cast().is_victim && dice().one_in(50)) publisher_.reset();
    if (publisher_ == 0) {
      const cuvis_cuda_publisher_options_t options{sizeof options, 16, cast().backend};
      check(cuvis_cuda_publisher_create(cast().channel.c_str(), device(), &kCube, &options,
                                        publisher_.out()));
    }
    const uint64_t seed = dice().below(UINT32_MAX);
    const cuvis_cuda_publish_options_t options{sizeof options, 0, sizeof seed, &seed};
    went_well(cuvis_cuda_publisher_publish_from(publisher_, cube(seed).data(), kCubeBytes,
                                                patience_ms(), &options));
    if (dice().one_in(2)) rest();
  }

 private:
  Publisher publisher_;
};

class Receiver : public Reader {
 public:
  using Reader::Reader;

  void step() override {
    if (subscriber_ == 0 && !subscribe()) return;
    Mem frame;
    if (!went_well(cuvis_cuda_subscriber_receive(subscriber_, 1, frame.out()),
                   {CUVIS_CUDA_ERROR_CLOSED})) {
      if (cuvis_cuda_last_error_kind() == CUVIS_CUDA_ERROR_CLOSED || dice().one_in(4)) {
        subscriber_.reset();
      }
      return;
    }
    cuvis_cuda_frame_info_t info{.struct_size = sizeof info};
    check(cuvis_cuda_frame_get_info(frame, &info));
    expect(info.sequence > last_, "a frame is out of order");
    expect(policy_ == CUVIS_CUDA_POLICY_LATEST || last_ == 0 || info.sequence == last_ + 1,
           "a frame is lost");
    last_ = info.sequence;
    check_now_or_later(std::move(frame), *static_cast<const uint64_t*>(info.user_data));
    if (dice().one_in(20)) subscriber_.reset();
  }

 private:
  bool subscribe() {
    policy_ = dice().one_in(2) ? CUVIS_CUDA_POLICY_LATEST : CUVIS_CUDA_POLICY_EVERY;
    last_ = 0;
    const cuvis_cuda_subscriber_options_t options{
        sizeof options, 0, policy_, 0, 0, static_cast<uint64_t>(patience_ms())};
    // A publisher that is held up has yet to notice those that left.
    return went_well(
        cuvis_cuda_subscriber_create(cast().channel.c_str(), &options, subscriber_.out()),
        {CUVIS_CUDA_ERROR_LIMIT});
  }

  Subscriber subscriber_;
  int policy_ = CUVIS_CUDA_POLICY_LATEST;
  uint64_t last_ = 0;
};

}  // namespace

Noticeboard& Noticeboard::in(const std::string& path) {
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* memory = mmap(nullptr, sizeof(Noticeboard), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory == MAP_FAILED) throw std::runtime_error("cannot map " + path);
  return *static_cast<Noticeboard*>(memory);
}

std::unique_ptr<Role> play(const std::string& role, const Cast& cast) {
  if (role == "exporter") return std::make_unique<Exporter>(cast);
  if (role == "importer") return std::make_unique<Importer>(cast);
  if (role == "publisher") return std::make_unique<Sender>(cast);
  expect(role == "subscriber", "there is no such role");
  return std::make_unique<Receiver>(cast);
}

}  // namespace survival
