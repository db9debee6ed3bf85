#include <sys/stat.h>

#include <blockfit/detail/support/replace_file.hpp>
#include <cstdio>

#include "arguments.hpp"
#include "baking.hpp"
#include "plain_header.hpp"
#include "table_header.hpp"

namespace bake {
namespace {

constexpr int bad_input = 2;

bool are_one_file(const std::string& path, const std::string& other) {
  struct stat a{};
  struct stat b{};
  return ::stat(path.c_str(), &a) == 0 && ::stat(other.c_str(), &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

void write_header(const std::string& path, const std::string& header) {
  std::string why;
  if (path.empty()) {
    if (std::fputs(header.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
      throw refusal{"cannot write the output."};
  } else if (blockfit::detail::save_file(path, header, why) != cudaSuccess) {
    throw refusal{"{}: {}", {path, why}};
  }
}

void run(const request& asked) {
  records all;
  for (const std::string& path : asked.files) {
    if (are_one_file(path, asked.output))
      throw refusal{"-o names the tuning file {}. Name a header.", {path}};
    read_file(path, all);
  }
  widen_baked_tables(all);
  omissions omitted;
  const std::vector<baked_kernel> kernels = bake_kernels(all, asked, omitted);
  write_header(asked.output, asked.is_plain ? plain_header(kernels, asked) : table_header(kernels));
  std::fputs(summary_of(kernels, all, omitted, asked).c_str(),
             asked.output.empty() ? stderr : stdout);
}

}  // namespace
}  // namespace bake

int main(int count, char** words) try {
  if (const std::optional<bake::request> asked = bake::read_arguments(count, words))
    bake::run(*asked);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "blockfit-bake: %s\n", failure.what());
  return bake::bad_input;
}
