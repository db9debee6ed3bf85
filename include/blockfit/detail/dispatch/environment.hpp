#pragma once

#include <atomic>
#include <blockfit/detail/space/name_match.hpp>
#include <blockfit/detail/space/pin.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

// The environment variables. They are read on a kernel's first use in a context, so a warm
// launch never looks at them.
namespace blockfit::detail {

/// One `name=block:value` of BLOCKFIT_PIN.
struct pin_entry {
  std::string name;
  pin wanted;
};

/// Reads the entry at `text`, and returns where the next one starts; null if it is malformed.
BLOCKFIT_COLD inline const char* read_pin_entry(const char* text, pin_entry& entry) {
  const char* start = text + std::strspn(text, " ");
  text = end_of_name(start);
  entry.name = text_between(start, text);
  if (text == start || *text != '=') return nullptr;
  do {
    char* end = nullptr;
    entry.wanted.add() = std::strtoll(++text, &end, 10);
    if (end == text) return nullptr;
    text = end + std::strspn(end, " ");
  } while (*text == ':');
  if (*text == ',') return text + 1 + std::strspn(text + 1, " ");
  return *text == '\0' ? text : nullptr;
}

class BLOCKFIT_PER_LIBRARY environment {
 public:
  /// Empty if the variable is not set.
  static const char* variable(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only ever read
    return value != nullptr ? value : "";
  }

  BLOCKFIT_COLD static bool logs() {
    const char* value = variable("BLOCKFIT_LOG");
    if (*value == '\0' || std::strcmp(value, "0") == 0) return false;
    if (std::strcmp(value, "1") == 0) return true;
    if (!warned_of_log.exchange(true)) {
      std::fprintf(stderr, "blockfit: BLOCKFIT_LOG=%s is ignored; set it to 1 or 0.\n", value);
    }
    return false;
  }

  /// For a kernel that no autotuner covers.
  BLOCKFIT_COLD static void warn_of_unused_file() {
    const char* name = *variable("BLOCKFIT_TUNE") != '\0' ? "BLOCKFIT_TUNE" : "BLOCKFIT_RESULTS";
    if (*variable(name) == '\0' || warned_of_file.exchange(true)) return;
    std::fprintf(stderr,
                 "blockfit: %s has no effect on the kernels of a program or library that does not "
                 "include <blockfit/autotune.hpp> or link blockfit::autotune.\n",
                 name);
  }

  static bool has_pins() { return *variable("BLOCKFIT_PIN") != '\0'; }

  /// Sets `wanted` if BLOCKFIT_PIN names the kernel; the last such entry counts.
  BLOCKFIT_COLD static cudaError_t find_pin(const std::string& kernel_name, pin& wanted,
                                            std::string& why) {
    const bool first_time = !watching_pins.exchange(true);
    if (first_time) std::atexit(report_unused_pins);
    const char* all = variable("BLOCKFIT_PIN");
    std::uint64_t bit = 1;
    for (const char* text = all; *text != '\0'; bit <<= 1) {
      pin_entry entry;
      text = read_pin_entry(text, entry);
      if (text == nullptr) {
        used_pins = ~std::uint64_t{0};
        append(why, "BLOCKFIT_PIN={} is malformed. Write it as smooth=256,sort=128:4.", {all});
        if (first_time) std::fprintf(stderr, "blockfit: %s\n", why.c_str());
        return cudaErrorInvalidValue;
      }
      if (!is_called(kernel_name, entry.name)) continue;
      used_pins |= bit;
      wanted = entry.wanted;
    }
    return cudaSuccess;
  }

 private:
  /// A kernel may be declared at any time, so a mistyped name is certain only at the end.
  BLOCKFIT_COLD static void report_unused_pins() {
    std::uint64_t bit = 1;
    for (const char* text = variable("BLOCKFIT_PIN"); *text != '\0' && bit != 0; bit <<= 1) {
      pin_entry entry;
      text = read_pin_entry(text, entry);
      if (text == nullptr) return;
      if ((used_pins & bit) != 0) continue;
      std::fprintf(stderr,
                   "blockfit: BLOCKFIT_PIN names %s, but this program or library used no such "
                   "kernel. BLOCKFIT_LOG=1 shows the names.\n",
                   entry.name.c_str());
    }
  }

  static inline std::atomic<bool> warned_of_log{false};
  static inline std::atomic<bool> warned_of_file{false};
  static inline std::atomic<bool> watching_pins{false};
  static inline std::atomic<std::uint64_t> used_pins{0};
};

}  // namespace blockfit::detail
