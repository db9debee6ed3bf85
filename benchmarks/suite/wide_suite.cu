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
  std::map<std::string, benchmark> kernels = entries().kernels;
  for (const std::string_view name : held_out_wide_kernels) {
    const auto found = kernels.find(std::string{name});
    if (found == kernels.end())
      throw std::runtime_error{"the held-out kernel " + std::string{name} + " is missing"};
    found->second.held_out = true;
  }
  benchmarks all;
  for (const auto& named : kernels) all.push_back(named.second);
  return all;
}

bool has_whole_wide_tables() { return entries().is_whole; }

}  // namespace bench
