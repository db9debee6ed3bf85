#include <map>

#include "held_out.hpp"
#include "wide_suite.cuh"

namespace bench {
namespace {

struct registry {
  std::map<std::string, benchmark> kernels;
  bool is_whole = true;
};

registry& entries() {
  static registry all;
  return all;
}

}  // namespace

wide_entry::wide_entry(const benchmark& kernel, bool is_whole) {
  entries().kernels.emplace(kernel.name, kernel);
  entries().is_whole = entries().is_whole && is_whole;
}

benchmarks wide_suite() {
  benchmarks all;
  for (const auto& [name, kernel] : entries().kernels) {
    all.push_back(kernel);
    all.back().held_out = is_among(held_out_wide_kernels, name);
  }
  return all;
}

bool has_whole_wide_tables() { return entries().is_whole; }

}  // namespace bench
