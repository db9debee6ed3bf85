#include <cstdio>
#include <cstdlib>

#include "arguments.hpp"
#include "baker.hpp"
#include "files.hpp"

namespace bake {
namespace {

/// The candidates on trial, if blockfit-tune is running this build and is tuning one of its files.
std::vector<detail::trial_note> trials_for(const request& asked) {
  const char* folder = std::getenv(detail::trials_variable);  // NOLINT(concurrency-mt-unsafe)
  const auto is_tuned = [&](const std::string& path) { return trials_folder(path) == folder; };
  if (folder == nullptr || asked.is_plain ||
      std::none_of(asked.files.begin(), asked.files.end(), is_tuned))
    return {};
  return detail::read_notes(text_of(std::string{folder} + detail::baking_file));
}

void run(request asked) {
  asked.set_trials(trials_for(asked));
  const outcome baked = bake_files(asked);
  check_outputs(asked, asked.plot);
  if (!asked.plot.empty()) write_text(asked.plot, baked.plot);
  write_text(asked.output, baked.header);
  std::fputs(baked.summary.c_str(), asked.output.empty() ? stderr : stdout);
}

}  // namespace
}  // namespace bake

int main(int count, char** words) {
  return command::run(bake::command_name, [&] {
    if (const std::optional<bake::request> asked = bake::read_arguments(count, words))
      bake::run(*asked);
    return 0;
  });
}
