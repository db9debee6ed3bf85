#pragma once

#include <atomic>
#include <blockfit/detail/space/pin.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

// BLOCKFIT_LOG and BLOCKFIT_PIN. They are read on a kernel's first use in a context, so a warm
// launch never looks at them.
namespace blockfit::detail {

/// One `name=block:value` of BLOCKFIT_PIN. The name is not terminated.
struct pin_entry {
  const char* name = nullptr;
  std::size_t name_length = 0;
  pin wanted;
};

/// Reads the entry at `text`, and returns where the next one starts; null if it is malformed.
BLOCKFIT_COLD inline const char* read_pin_entry(const char* text, pin_entry& entry) {
  entry.name = text + std::strspn(text, " ");
  entry.name_length = std::strcspn(entry.name, "=, ");
  // A member's name ends in brackets, which may hold commas, blanks and brackets.
  if (std::memchr(entry.name, '[', entry.name_length) != nullptr) {
    entry.name_length = std::strcspn(entry.name, "=");
    while (entry.name[entry.name_length - 1] == ' ') --entry.name_length;
  }
  text = entry.name + entry.name_length;
  text += std::strspn(text, " ");
  if (entry.name_length == 0 || *text != '=') return nullptr;
  do {
    char* end = nullptr;
    entry.wanted.add() = std::strtoll(++text, &end, 10);
    if (end == text) return nullptr;
    text = end + std::strspn(end, " ");
  } while (*text == ':');
  if (*text == ',') return text + 1 + std::strspn(text + 1, " ");
  return *text == '\0' ? text : nullptr;
}

/// An entry may leave out leading namespaces and blanks, and a member's suffix to name its family.
inline bool names(const pin_entry& entry, const std::string& kernel_name) {
  const char* start = kernel_name.c_str();
  const bool names_member = std::memchr(entry.name, '[', entry.name_length) != nullptr;
  const char* tail = start + std::strcspn(start, names_member ? "" : "[");
  for (const char* wanted = entry.name + entry.name_length; wanted-- != entry.name;) {
    if (*wanted == ' ') continue;
    while (tail != start && tail[-1] == ' ') --tail;
    if (tail == start || tail[-1] != *wanted) return false;
    --tail;
  }
  return tail == start || tail[-1] == ':';
}

class BLOCKFIT_PER_LIBRARY environment {
 public:
  /// Empty if it is not set.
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
      if (!names(entry, kernel_name)) continue;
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
                   "blockfit: BLOCKFIT_PIN names %.*s, but this program or library used no such "
                   "kernel. BLOCKFIT_LOG=1 shows the names.\n",
                   static_cast<int>(entry.name_length), entry.name);
    }
  }

  static inline std::atomic<bool> warned_of_log{false};
  static inline std::atomic<bool> watching_pins{false};
  static inline std::atomic<std::uint64_t> used_pins{0};
};

}  // namespace blockfit::detail
