#include <CLI/CLI.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <blockfit/devices.hpp>
#include <blockfit/version.hpp>
#include <cmath>
#include <iostream>

#include "gates.hpp"
#include "listing.hpp"

namespace inspect {
namespace {

constexpr int gate_failed = 1;
constexpr int bad_input = 2;

struct arguments {
  std::vector<std::string> files;
  std::string device;
  std::string filter;
  std::string min_occupancy;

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

void declare_options(CLI::App& app, arguments& given) {
  // Digits alone, and in base ten even after a leading zero.
  const auto whole = [](int least, int most) {
    const auto read = [=](std::string& text) {
      int number = 0;
      if (!blockfit::detail::read_number(text, number) || number < least || number > most) {
        return blockfit::detail::format("{} is not a whole number from {} to {}",
                                        {text, least, most});
      }
      text = std::to_string(number);
      return std::string{};
    };
    return CLI::Validator{read, ""};
  };
  const CLI::Validator bytes = whole(0, 999'999'999);
  CLI::Option* files =
      app.add_option("files", given.files, "Cubins, fatbins, objects, libraries or executables");
  app.add_option("--device", given.device, "A known GPU, or a file that describes one");
  app.add_option("--threads", given.asked.threads, "Threads per block; a smaller launch bound wins")
      ->transform(whole(1, 1024));
  app.add_option("--shared", given.asked.dynamic_bytes,
                 "Shared bytes per block: the dynamic ones with a file, all without")
      ->transform(bytes);
  app.add_option("--registers", given.registers, "Registers per thread, without a file")
      ->transform(whole(1, 255))
      ->excludes(files);
  app.add_option("--filter", given.filter, "Only kernels whose name contains this text")
      ->needs(files);
  app.add_flag("--json", given.json, "Print JSON, which --baseline reads");
  app.add_flag("--quiet", given.quiet, "Print only what fails");

  const auto gate = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)->group("Gates")->needs(files);
  };
  gate("--max-local-bytes", given.limits.max_local_bytes, "A thread")->transform(bytes);
  gate("--max-registers", given.limits.max_registers, "A thread")->transform(bytes);
  gate("--max-shared-bytes", given.limits.max_shared_bytes, "A block")->transform(bytes);
  gate("--min-occupancy", given.min_occupancy, "50, 50% or 0.5; needs --device");
  gate("--baseline", given.limits.baseline_path,
       "Fail on more local bytes or fewer blocks per SM than in this JSON listing");
  app.add_flag("--allow-unchecked", given.allows_unchecked,
               "Pass although some code cannot be checked")
      ->group("Gates")
      ->needs(files);
  app.set_version_flag(
      "--version", blockfit::detail::format(
                       "blockfit-inspect {}.{}.{}",
                       {BLOCKFIT_VERSION_MAJOR, BLOCKFIT_VERSION_MINOR, BLOCKFIT_VERSION_PATCH}));
  app.footer(footer());
}

/// Up to 1 it is a fraction, since no one asks for 1% occupancy.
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
  const bool is_path =
      name.find_first_of("/.") != std::string::npos || CLI::ExistingFile(name).empty();
  return is_path ? blockfit::load_device(name) : blockfit::known_device(name);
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
  return found.resident.blocks_per_sm > 0 ? 0 : gate_failed;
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
  return !found.failures.empty() ? gate_failed : refuses ? bad_input : 0;
}

int run(int count, char** words) {
  CLI::App app{
      "Lists the resources and occupancy of compiled CUDA kernels, with no GPU.\n"
      "With no file it is an occupancy calculator.",
      "blockfit-inspect"};
  arguments given;
  declare_options(app, given);
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& failure) {
    return app.exit(failure) == 0 ? 0 : bad_input;
  }
  if (app.count("--device") != 0) given.asked.device = find_device(given.device);
  if (app.count("--min-occupancy") != 0)
    given.limits.min_occupancy = read_share(given.min_occupancy);
  const int status = given.files.empty() ? calculate(given) : list(given);
  if (!std::cout.flush()) throw refusal{"cannot write the output."};
  return status;
}

}  // namespace
}  // namespace inspect

int main(int count, char** words) {
  try {
    return inspect::run(count, words);
  } catch (const blockfit::error& failure) {
    std::cerr << failure.what() << '\n';
  } catch (const std::exception& failure) {
    std::cerr << "blockfit-inspect: " << failure.what() << '\n';
  }
  return inspect::bad_input;
}
