#include <blockfit/detail/support/replace_file.hpp>
#include <cstdio>

#include "arguments.hpp"
#include "baking.hpp"
#include "plain_header.hpp"
#include "plot.hpp"
#include "reading.hpp"
#include "table_header.hpp"

namespace bake {
namespace {

void write_text(const std::string& path, const std::string& text) {
  std::string why;
  if (path.empty()) {
    if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
      throw refusal{"cannot write the output."};
  } else if (blockfit::detail::save_file(path, text, why) != cudaSuccess) {
    throw refusal{"{}: {}", {path, why}};
  }
}

void run(const request& asked) {
  refuse_tuning_file("-o", asked.output, asked);
  refuse_tuning_file("--plot", asked.plot, asked);
  detail::record_set read;
  for (const std::string& path : asked.files) read_file(path, asked.allows_untuned, read);
  record_list all;
  read.for_each([&](const detail::record_set::line& each) { all.push_back(each.facts.get()); });
  omissions omitted;
  selection chosen = select_records(all, asked, omitted);
  const std::vector<baked_kernel> kernels = bake_kernels(chosen, asked, omitted);
  const std::string header = asked.is_plain ? plain_header(kernels, asked) : table_header(kernels);
  if (!asked.plot.empty()) write_text(asked.plot, plot{kernels}.text());
  write_text(asked.output, header);
  std::fputs(summary_of(kernels, chosen, omitted, asked).c_str(),
             asked.output.empty() ? stderr : stdout);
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
