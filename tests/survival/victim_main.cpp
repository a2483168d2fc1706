// Plays a role until it is killed: test_survival_victim ROLE NOTICEBOARD CHANNEL KIND BACKEND SEED.
#include <vector>

#include "support/served.hpp"
#include "support/target.hpp"
#include "survival/roles.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int backend = std::stoi(arguments.at(4));
  const auto kind = static_cast<survival::Kind>(std::stoi(arguments.at(3)));
  const auto role =
      survival::play(arguments.at(0), {survival::Noticeboard::in(arguments.at(1)), arguments.at(2),
                                       kind, backend, std::stoull(arguments.at(5)), true});
  // Starting CUDA takes so long that every blow would fall there.
  test::check(cuvis_cuda_device_check_backend(test::device(), backend));
  std::cout << "ready\n" << std::flush;
  for (;;) role->step();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
