#include <algorithm>
#include <string>
#include <vector>

#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "commands/commands.hpp"
#include "cube/library.hpp"

int main(int argc, char** argv) {
  using namespace cli;
  try {
    const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
    const auto options_end = std::ranges::find(words, "--");
    console::start(std::find(words.begin(), options_end, "--json") != options_end);
    interrupt::start_catching();
    show_library_warnings(true);
    run_command_line({doctor_command(), info_command(), share_command(), open_command(),
                      convert_command(), publish_command(), list_command(), watch_command(),
                      record_command(), demo_command(), trial_exporter_command(),
                      trial_importer_command(), demo_importer_command(), demo_subscriber_command()},
                     words);
    return 0;
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    console::report_failure(failure);
    if (interrupt::caught() != 0) interrupt::pass_on();
    return failure.kind() == "usage" ? 2 : 1;
  }
}
