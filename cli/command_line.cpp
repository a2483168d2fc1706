#include <CLI/CLI.hpp>

#include <algorithm>
#include <sstream>

#include "base/console.hpp"
#include "command.hpp"
#include "cube/library.hpp"

namespace cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  cuvis-cuda doctor                     check that sharing works on this machine
  cuvis-cuda demo                       share a generated scene between two processes
  cuvis-cuda info scan.hdr              describe a cube without loading it
  cuvis-cuda share scan.hdr             load a cube and print its token
  cuvis-cuda open TOKEN --png scan.png  open it from another terminal
  cuvis-cuda convert a.hdr b.hdr --white white.hdr
                                        turn a raw cube into reflectance
  cuvis-cuda publish cam *.hdr --loop   stream cubes as a camera would
  cuvis-cuda watch cam --png live.png   follow the stream from another terminal

Each command has its own --help.)";

// main() has read it already, since a command line that does not parse is answered in JSON too.
void accept_json_flag(CLI::App& app) {
  const std::string help = "Print the result, or the error, as one line of JSON";
  app.add_flag("--json", help)->disable_flag_override();
}

void add_option(CLI::App& app, const Option& option, Arguments& arguments) {
  if (option.name.starts_with("--") && option.value_name.empty()) {
    const auto set = [&] { arguments.values[option.name]; };
    app.add_flag_callback(option.name, set, option.help)->disable_flag_override();
    return;
  }
  const auto store = [&](const std::string& value) {
    if (value.empty()) throw CLI::ValidationError(option.name + " is empty");
    if (!CLI::detail::to_lower(value).ends_with(option.extension)) {
      throw CLI::ValidationError(
          text("{} takes a name that ends in {}, not {}", option.name, option.extension, value));
    }
    arguments.values[option.name].push_back(value);
  };
  CLI::Option* added = option.is_list
                           ? app.add_option(option.name, option.help)
                                 ->expected(1, -1)
                                 ->allow_extra_args()
                                 ->each(store)
                           : app.add_option_function<std::string>(option.name, store, option.help);
  added->type_name(option.value_name)->required(option.required);
}

void add_command(CLI::App& program, const Command& command, Arguments& arguments) {
  CLI::App& app = *program.add_subcommand(command.name, command.summary);
  app.group(command.summary.empty() ? "" : "Commands");
  app.footer(command.examples);
  for (const Option& option : command.options) add_option(app, option, arguments);
  accept_json_flag(app);
}

void report_help(const std::string& help) {
  console::Lines lines;
  std::istringstream stream(help);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  console::report(Json::object({{"help", help}}), lines);
}

}  // namespace

void run_command_line(const std::vector<Command>& commands, std::vector<std::string> words) {
  CLI::App program("Hyperspectral cubes on the GPU, shared between processes without a copy",
                   "cuvis-cuda");
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.footer(kExamples);
  program.require_subcommand(0, 1);
  program.set_version_flag("--version", "", "Print the version and exit");
  accept_json_flag(program);
  Arguments arguments;
  for (const Command& command : commands) add_command(program, command, arguments);

  const auto misuse = [&](const std::string& what) {
    const auto named = program.get_subcommands();
    return Failure("usage", text("{}; see cuvis-cuda {}--help", what,
                                 named.empty() ? "" : named.front()->get_name() + " "));
  };
  try {
    std::ranges::reverse(words);  // as CLI11 takes them
    program.parse(words);
  } catch (const CLI::CallForHelp&) {
    report_help(program.help());
    return;
  } catch (const CLI::CallForVersion&) {
    const std::string version = library_version();
    console::report(Json::object({{"version", version}}), {"cuvis-cuda " + version});
    return;
  } catch (const CLI::ParseError& error) {
    throw misuse(error.what());
  }

  const auto named = std::ranges::find_if(
      commands, [&](const Command& command) { return program.got_subcommand(command.name); });
  if (named == commands.end()) throw misuse("a command is needed");
  named->run(arguments);
}

}  // namespace cli
