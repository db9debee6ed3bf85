// A libFuzzer target for every reader of files. Each must accept or refuse, and nothing worse.
#include <blockfit/detail/hardware/device_file.hpp>
#include <blockfit/detail/records/tuning_text.hpp>
#include <cstdlib>

#include "../../tools/inspect/baseline.hpp"
#include "../../tools/inspect/occupancy.hpp"

using namespace blockfit::detail;

namespace {

void read_as_binary(std::string_view bytes) {
  static const inspect::launch asked{
      blockfit::device_limits{"GPU", 90, 132, 2048, 32, 65536, 233472, 232448, 1024}, 128};
  try {
    inspect::scan_result found;
    inspect::scan_bytes(bytes, "input", 90, found);
    for (const inspect::kernel& each : found.kernels) inspect::occupancy_of(each, asked);
  } catch (const inspect::refusal& cause) {
    if (*cause.what() == '\0') std::abort();
  }
}

/// What was read must also be written in a form that reads back whole.
void read_as_results(std::string_view text) {
  tuning_text first;
  tuning_text second;
  std::string why;
  if (read_tuning(text, first, why) != cudaSuccess) return;
  const auto facts_in = [](const record_set& records) {
    std::string all;
    records.for_each(
        [&](const record_set::line& each) { all += write_record(*each.facts) + '\n'; });
    return all;
  };
  const std::string facts = facts_in(first.records);
  if (read_tuning(write_tuning(first), second, why) != cudaSuccess ||
      second.report.damaged.size() > first.report.damaged.size() ||
      facts_in(second.records) != facts)
    std::abort();
  second.records.merge(first.records);
  if (facts_in(second.records) != facts) std::abort();
}

void read_as_device(std::string_view text) {
  blockfit::device_limits device;
  std::string why;
  if (read_device(text, device, why) == cudaSuccess &&
      !calculate_residency(device, {256, 64, 9999}).known)
    std::abort();
}

void read_as_baseline(std::string_view text) {
  try {
    inspect::parse_baseline(std::string{text});
  } catch (const inspect::refusal& cause) {
    if (*cause.what() == '\0') std::abort();
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes{reinterpret_cast<const char*>(data), size};
  if (bytes.substr(0, 64).find("blockfit-") == std::string_view::npos) {
    read_as_binary(bytes);
  } else {
    read_as_results(bytes);
    read_as_device(bytes);
    read_as_baseline(bytes);
  }
  return 0;
}
