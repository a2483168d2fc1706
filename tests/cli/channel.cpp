#include "cli/channel.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace test {

std::string channel_name() { return "cli-" + std::to_string(getpid()); }

std::string frame_bytes(uint64_t number) { return pattern(7 * 5 * 3 * 2, number); }

cc::Description frame_description() {
  return {{7, 5, 3, cc::Format::kUint16}, {460, 550.5, 640}, {{"sensor type", "X20"}}};
}

Camera::Camera(const cc::Description& description, uint32_t slots)
    : publisher(channel_name(), device(), description, {.slots = slots}) {}

void Camera::send(uint64_t frames, const cc::PublishOptions& options) const {
  for (uint64_t sent = 0; sent < frames; ++sent) {
    const std::string bytes = frame_bytes(publisher.info().published + 1);
    publisher.publish_from(bytes.data(), bytes.size(), options, kLongWait);
  }
}

Cubes::Cubes(uint64_t count) {
  for (uint64_t number = 1; number <= count; ++number) headers.push_back(write(number));
}

std::string Cubes::write(uint64_t number, const std::string& more_header) const {
  folder.write(std::to_string(number) + ".raw", frame_bytes(number));
  return folder.write(std::to_string(number) + ".hdr",
                      "ENVI\nsamples = 7\nlines = 5\nbands = 3\ndata type = 12\ninterleave = bip\n"
                      "sensor type = X20\nwavelength = {460, 550.5, 640}\n" +
                          more_header);
}

Words Cubes::publish(const Words& options) const {
  Words words = program({"publish", channel_name(), "--device", device_word()});
  words.insert(words.end(), headers.begin(), headers.end());
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

Words frames_until_end(const cc::Subscriber& subscriber) {
  Words frames;
  while (const cc::Buffer frame = subscriber.next(kLongWait)) {
    frames.push_back(contents(frame.get()));
  }
  return frames;
}

Words frames_numbered(std::initializer_list<uint64_t> numbers) {
  Words frames(numbers.size());
  std::ranges::transform(numbers, frames.begin(), frame_bytes);
  return frames;
}

void await_channel() {
  REQUIRE(eventually([] { return std::ranges::count(cc::channel_names(), channel_name()) == 1; }));
}

void await_stop(const Process& process) {
  const std::string threads = "/proc/" + std::to_string(process.pid()) + "/task/";
  REQUIRE(eventually([&] {
    return std::ranges::all_of(names_in(threads), [&](const std::string& thread) {
      return holds(read_file(threads + thread + "/stat"), ") T ");
    });
  }));
}

void await_file(const std::string& path) {
  REQUIRE(eventually([&] { return std::filesystem::exists(path); }));
}

Words program_with_notes(const Words& arguments) {
  return program_in_shell("exec \"$@\" 2>&1", arguments);
}

std::string read_until(Process& process, const std::string& part) {
  std::string line = process.read_line();
  while (!holds(line, part)) line = process.read_line();
  return line;
}

}  // namespace test
