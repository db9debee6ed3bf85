#include "session.hpp"

int main(int count, char** words) {
  return command::run(tune::command_name, [&] {
    const std::optional<tune::request> asked = tune::read_arguments(count, words);
    return asked ? tune::supervise([&] { return tune::session{*asked}.run(); }) : 0;
  });
}
