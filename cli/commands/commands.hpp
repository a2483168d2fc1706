#pragma once

#include "command.hpp"

// A command is a file in this folder, a line here, and a word in main().
namespace cli {

Command doctor_command();
Command info_command();
Command share_command();
Command open_command();
Command convert_command();
Command publish_command();
Command list_command();
Command watch_command();
Command record_command();
Command demo_command();

Command trial_exporter_command();
Command trial_importer_command();
Command demo_importer_command();
Command demo_subscriber_command();

}  // namespace cli
