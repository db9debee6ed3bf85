#include <sys/stat.h>

#include <algorithm>
#include <blockfit/devices.hpp>
#include <cmath>
#include <iostream>
#include <set>

#include "../common/command_line.hpp"
#include "gates.hpp"
#include "listing.hpp"

namespace inspect {
namespace {

constexpr char command_name[] = "blockfit-inspect";

struct arguments {
  std::vector<std::string> files;
  std::string device;
  std::string filter;
  std::optional<int> registers;
  launch asked;
  gates limits;
  bool json = false;
  bool quiet = false;
  bool allows_unchecked = false;
};

std::string footer() {
  std::string text = "Known GPUs:";
  for (const blockfit::known_gpu& gpu : blockfit::known_gpus()) (text += ' ') += gpu.id;
  return text +
         "\nExit status: 0 on success; 1 if a gate fails or the calculator's block cannot launch; "
         "2 on bad input, or if a gate cannot check some code.";
}

/// A value up to 1 is a fraction, since no one asks for 1% occupancy.
double read_share(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const std::string unit = end;
  if (end == text.c_str() || (!unit.empty() && unit != "%") || std::isnan(number) || number < 0 ||
      number > 100) {
    throw refusal{"--min-occupancy is \"" + text + "\". Write it as 50, 50% or 0.5."};
  }
  return unit.empty() && number <= 1 ? number : number / 100;
}

blockfit::device_limits find_device(const std::string& name) {
  struct stat file{};
  const bool is_path = name.find_first_of("/.") != std::string::npos ||
                       (::stat(name.c_str(), &file) == 0 && !S_ISDIR(file.st_mode));
  return is_path ? blockfit::load_device(name) : blockfit::known_device(name);
}

std::vector<command::option> all_options(arguments& given) {
  using text = const std::string&;
  const auto whole = [](const char* name, const char* help, auto& number, int least = 0,
                        int most = 999'999'999) {
    return command::option{name, "N", help, [=, &number](text value) {
                             number = command::whole_number(name, value, least, most);
                           }};
  };
  gates& limits = given.limits;
  return {{"device", "GPU", "a known GPU, or a file that describes one",
           [&](text value) {
             given.device = value;
             given.asked.device = find_device(value);
           }},
          whole("threads", "threads per block; a smaller launch bound wins", given.asked.threads, 1,
                1024),
          whole("shared", "shared bytes per block: the dynamic ones with a file, all without",
                given.asked.dynamic_bytes),
          whole("registers", "registers per thread, without a file", given.registers, 1, 255),
          {"filter", "TEXT", "only kernels whose name contains this",
           [&](text value) { given.filter = value; }},
          {"json", "", "print JSON, which --baseline reads", [&](text) { given.json = true; }},
          {"quiet", "", "print only what fails", [&](text) { given.quiet = true; }},
          {nullptr, "", "Gates, which need a file:"},
          whole("max-local-bytes", "per thread", limits.max_local_bytes),
          whole("max-registers", "per thread", limits.max_registers),
          whole("max-shared-bytes", "per block", limits.max_shared_bytes),
          {"min-occupancy", "SHARE", "50, 50% or 0.5; needs --device",
           [&](text value) { limits.min_occupancy = read_share(value); }},
          {"baseline", "FILE",
           "fail on more local bytes or fewer blocks per SM than in this JSON listing",
           [&](text value) { limits.baseline_path = value; }},
          {"allow-unchecked", "", "pass although some code cannot be checked",
           [&](text) { given.allows_unchecked = true; }}};
}

/// Returns nothing after it has answered `--help` or `--version`.
std::optional<arguments> read_arguments(int count, char** words) {
  arguments given;
  command::description described{
      command_name, "[FILE...] [options]",
      "Lists the resources and occupancy of the CUDA kernels in cubins, fatbins, objects, "
      "libraries "
      "or executables, with no GPU. With no file it is an occupancy calculator.",
      all_options(given), footer()};
  // A second value is refused, since it could loosen a gate unnoticed.
  std::set<std::string> used;
  for (command::option& each : described.options) {
    each.take = [&used, plain = each](const std::string& value) {
      if (!used.insert(plain.name).second && *plain.value != '\0')
        throw command::refusal{"--{} is given twice. Give it once.", {plain.name}};
      plain.take(value);
    };
  }
  const std::optional<command::operands> files = command::read(described, count, words);
  if (!files) return {};
  given.files = files->before;
  given.files.insert(given.files.end(), files->after.begin(), files->after.end());
  if (!given.files.empty() && given.registers)
    throw refusal{"--registers is for the calculator. Leave it out, or name no file."};
  const std::set<std::string> of_calculator{"device",    "threads", "shared",
                                            "registers", "json",    "quiet"};
  for (const std::string& name : used) {
    if (given.files.empty() && of_calculator.count(name) == 0)
      throw command::refusal{"--{} needs a file to inspect. Name one.", {name}};
  }
  return given;
}

int calculate(const arguments& given) {
  const launch& asked = given.asked;
  if (!asked.device || asked.threads == 0 || !given.registers) {
    throw refusal{
        "name a file, or give --device, --threads and --registers to calculate occupancy. See "
        "--help."};
  }
  const occupancy found =
      occupancy_on(*asked.device, {asked.threads, *given.registers, asked.dynamic_bytes});
  if (!given.quiet)
    std::cout << (given.json ? calculation_as_json : calculation_as_text)(*asked.device, found);
  return found.resident.blocks_per_sm > 0 ? 0 : command::failed;
}

bool is_selected(const arguments& given, const std::string& name, const std::string& symbol) {
  return name.find(given.filter) != std::string::npos || symbol == given.filter;
}

template <class T, class Keep>
void keep_only(std::vector<T>& all, Keep keep) {
  all.erase(std::remove_if(all.begin(), all.end(), std::not_fn(keep)), all.end());
}

baseline select_baseline(const arguments& given, const std::string& path) {
  baseline saved = read_baseline(path);
  for (auto at = saved.kernels.begin(); at != saved.kernels.end();) {
    at = is_selected(given, at->first.first, at->second.front().code.symbol)
             ? std::next(at)
             : saved.kernels.erase(at);
  }
  return saved;
}

scan_result select_code(const arguments& given) {
  const int architecture = given.asked.device ? given.asked.device->architecture : 0;
  scan_result scanned = scan_files(given.files, architecture);
  std::vector<kernel>& kernels = scanned.kernels;
  keep_only(kernels,
            [&](const kernel& each) { return is_selected(given, each.name, each.code.symbol); });
  keep_only(scanned.unread, [&](const unread_code& each) {
    return each.kernel.empty() || is_selected(given, each.kernel, {});
  });
  if (kernels.empty())
    throw refusal{"no kernel's name contains \"" + given.filter +
                  "\". Leave out --filter to see them."};
  if (architecture != 0 && std::none_of(kernels.begin(), kernels.end(),
                                        [](const kernel& each) { return each.is_loaded; })) {
    throw refusal{
        blockfit::detail::format("none of the machine code runs on {}. Build with -gencode "
                                 "arch=compute_{},code=sm_{}, or leave out --device.",
                                 {given.device, architecture, architecture})};
  }
  return scanned;
}

int list(const arguments& given) {
  const scan_result scanned = select_code(given);
  const std::vector<kernel>& kernels = scanned.kernels;
  findings found;
  check_gates(scanned, given.asked, given.limits, found);
  if (given.limits.baseline_path)
    check_baseline(kernels, given.asked, select_baseline(given, *given.limits.baseline_path),
                   found);
  if (!given.quiet) {
    std::cout << (given.json ? list_as_json : list_as_text)(kernels, given.asked);
    for (const std::string& note : found.notes)
      std::cerr << "blockfit-inspect: note: " << note << '\n';
  }
  for (const std::string& failure : found.failures)
    std::cerr << "blockfit-inspect: " << failure << '\n';
  const bool refuses = !found.unchecked.empty() && !given.allows_unchecked;
  if (refuses || !given.quiet) {
    for (const std::string& code : found.unchecked)
      std::cerr << "blockfit-inspect: cannot check " << code << ".\n";
  }
  if (refuses)
    std::cerr << "blockfit-inspect: to pass with that code unchecked, add --allow-unchecked.\n";
  return !found.failures.empty() ? command::failed : refuses ? command::bad_input : 0;
}

}  // namespace
}  // namespace inspect

int main(int count, char** words) {
  return command::run(inspect::command_name, [&] {
    const std::optional<inspect::arguments> given = inspect::read_arguments(count, words);
    if (!given) return 0;
    return given->files.empty() ? inspect::calculate(*given) : inspect::list(*given);
  });
}
