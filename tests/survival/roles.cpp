#include "survival/roles.hpp"

#include <algorithm>
#include <deque>

#include "channel/ledger.hpp"
#include "channel/stress.hpp"
#include "survival/terms.hpp"

using namespace test;

namespace survival {
namespace {

void rest() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

constexpr uint32_t kMaxWindow = 4;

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
  bool has_lines() const { return cast_.kind == Kind::kLines || cast_.kind == Kind::kLiveLines; }
  bool has_measurements() const { return cast_.kind == Kind::kLiveMeasurements; }
  bool is_live() const { return has_measurements() || cast_.kind == Kind::kLiveLines; }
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
  void check_now_or_later(Mem mem, uint64_t seed, uint64_t count = 1) {
    if (dice().one_in(2)) {
      std::swap(mem, kept_);
      std::swap(seed, kept_seed_);
      std::swap(count, kept_count_);
    }
    if (mem == 0) return;
    expect_cube(mem, seed, count);
    ++board().checked;
  }

 private:
  Mem kept_;
  uint64_t kept_seed_ = 0;
  uint64_t kept_count_ = 0;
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

// Only a victim starts anew, so a survivor's channel would run out of any slots that it lost. Each
// frame or line holds the cube of its sequence number plus its publisher's seed, which is its user
// data.
class Sender : public Player {
 public:
  using Player::Player;

  void step() override {
    if (cast().is_victim && dice().one_in(50)) publisher_.reset();
    if (publisher_ == 0) open();
    const uint64_t next = seed_ + published_ + 1;
    cuvis_cuda_publish_options_t options{sizeof options, 0, sizeof seed_, &seed_};
    uint64_t done = 0;
    if (has_lines()) {
      const std::string block = lines(next, 1 + dice().below(kMaxWindow));
      options.lines_done = &done;
      went_well(cuvis_cuda_publisher_publish_from(publisher_, block.data(), block.size(),
                                                  patience_ms(), &options));
    } else if (went_well(publish_frame(next, options))) {
      done = 1;
    }
    published_ += done;
    if (dice().one_in(2)) rest();
  }

 private:
  void open() {
    seed_ = dice().below(UINT32_MAX);
    published_ = 0;
    const char* name = cast().channel.c_str();
    const cuvis_cuda_publisher_options_t options{
        sizeof options, 16 * (has_lines() ? kMaxWindow : 1), cast().backend,
        is_live() ? uint32_t{CUVIS_CUDA_PUBLISHER_LIVE} : 0};
    check(has_measurements()
              ? cuvis_cuda_publisher_create_like(name, device(), measurement(check, 0), &options,
                                                 publisher_.out())
              : cuvis_cuda_publisher_create(name, device(), has_lines() ? &kLine : &kCube, &options,
                                            publisher_.out()));
  }

  CUVIS_STATUS publish_frame(uint64_t seed, cuvis_cuda_publish_options_t options) const {
    if (!has_measurements()) {
      return cuvis_cuda_publisher_publish_from(publisher_, cube(seed).data(), kCubeBytes,
                                               patience_ms(), &options);
    }
    const std::string value = std::to_string(seed);
    const cuvis_cuda_metadata_t key{"seed", value.c_str()};
    options.metadata = &key;
    options.metadata_count = 1;
    // The channel is live, so whatever befalls its subscribers, it must not time out.
    check(cuvis_cuda_publisher_publish_measurement(publisher_, measurement(check, seed), 30000,
                                                   &options));
    return status_ok;
  }

  Publisher publisher_;
  uint64_t seed_ = 0;
  uint64_t published_ = 0;
};

class Receiver : public Reader {
 public:
  using Reader::Reader;

  void step() override {
    if (subscriber_ == 0 && !subscribe()) return;
    Mem frame;
    const CUVIS_STATUS status = cuvis_cuda_subscriber_receive(subscriber_, 1, frame.out());
    if (follows() ? went_well(status) : went_well(status, {CUVIS_CUDA_ERROR_CLOSED})) {
      check_frame(std::move(frame));
      // A survivor that follows stays until it has seen a successor.
      const bool may_leave = !follows() || cast().is_victim || restarts_ > 0;
      if (may_leave && dice().one_in(20)) subscriber_.reset();
    } else if (!follows() && (status != status_timeout || dice().one_in(4))) {
      subscriber_.reset();
    }
  }

 private:
  bool follows() const { return (options_.flags & CUVIS_CUDA_SUBSCRIBE_FOLLOW) != 0; }

  bool subscribe() {
    options_ = {.struct_size = sizeof options_, .timeout_ms = static_cast<uint64_t>(patience_ms())};
    options_.policy = dice().one_in(2) ? CUVIS_CUDA_POLICY_LATEST : CUVIS_CUDA_POLICY_EVERY;
    if (!ledger_ || dice().one_in(2)) options_.flags |= CUVIS_CUDA_SUBSCRIBE_FOLLOW;
    if (has_lines()) {
      if (dice().one_in(2)) options_.flags |= CUVIS_CUDA_SUBSCRIBE_PARTIAL;
      options_.window = 1 + dice().below(kMaxWindow);
      options_.step = 1 + dice().below(options_.window + 1);
    }
    // A publisher that is held up has yet to notice those that left.
    if (!went_well(
            cuvis_cuda_subscriber_create(cast().channel.c_str(), &options_, subscriber_.out()),
            {CUVIS_CUDA_ERROR_LIMIT})) {
      return false;
    }
    ledger_ = std::make_unique<stress::Ledger>(subscriber_, options_);
    restarts_ = 0;
    return true;
  }

  void check_frame(Mem frame) {
    cuvis_cuda_frame_info_t info{.struct_size = sizeof info};
    cuvis_cuda_image_description_t description{.struct_size = sizeof description};
    check(cuvis_cuda_frame_get_info(frame, &info));
    check(cuvis_cuda_image_get_description(frame, &description));
    if (std::exchange(restarts_, info.restarts) != info.restarts) {
      ledger_->start_anew();
      ++board().followed;
    }
    expect(options_.policy == CUVIS_CUDA_POLICY_LATEST || is_live() || !ledger_->last() ||
               info.missed == 0,
           "a frame is lost");
    const uint64_t count = has_lines() ? description.height : 1;
    ledger_->add(info.sequence, count, info);
    const uint64_t seed = *static_cast<const uint64_t*>(info.user_data) + info.sequence;
    if (has_measurements()) {
      const char* key = nullptr;
      check(cuvis_cuda_image_get_metadata(frame, "seed", &key));
      expect(key == std::to_string(seed), "a frame has another's key");
      expect_cube(pan_of(check, frame), seed + 1);
    }
    check_now_or_later(std::move(frame), seed, count);
  }

  Subscriber subscriber_;
  cuvis_cuda_subscriber_options_t options_{};
  std::unique_ptr<stress::Ledger> ledger_;
  uint32_t restarts_ = 0;  // before the last frame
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
