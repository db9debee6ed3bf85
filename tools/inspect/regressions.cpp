#include <algorithm>
#include <blockfit/devices.hpp>
#include <tuple>

#include "baseline.hpp"
#include "gates.hpp"

namespace inspect {
namespace {

using namespace blockfit::detail;

/// An SM's limits follow its architecture, so any GPU of that architecture will do.
std::optional<blockfit::device_limits> device_for(const kernel& each, const launch& asked) {
  if (asked.device && each.is_loaded) return asked.device;
  for (const blockfit::known_gpu& gpu : blockfit::known_gpus()) {
    if (gpu.limits.architecture == each.code.architecture) return gpu.limits;
  }
  return std::nullopt;
}

/// A launch's threads, which are 0 if unknown, and its dynamic bytes.
struct settings {
  int threads;
  std::int64_t dynamic_bytes;
};

class comparer {
 public:
  comparer(const launch& asked, const baseline& saved, findings& found)
      : asked_{asked}, saved_{saved}, found_{found} {}

  /// For all the kernels of one name and target.
  void compare(const std::vector<const kernel*>& now,
               const std::vector<saved_kernel>& before) const {
    if (before.size() == 1) {
      for (const kernel* each : now) report(*each, regression(*each, before.front()));
    } else {
      compare_namesakes(now, before);
    }
  }

 private:
  void report(const kernel& each, const std::string& complaint) const {
    if (!complaint.empty()) found_.fail(each, complaint);
  }

  /// Kernels with the same name cannot be told apart, so they are paired in order of resource use.
  void compare_namesakes(std::vector<const kernel*> now, std::vector<saved_kernel> before) const {
    const auto weight = [](const compiled_kernel& code) {
      return std::tie(code.local_bytes, code.registers, code.shared_bytes);
    };
    std::sort(now.begin(), now.end(),
              [&](const kernel* a, const kernel* b) { return weight(a->code) < weight(b->code); });
    std::sort(before.begin(), before.end(), [&](const saved_kernel& a, const saved_kernel& b) {
      return weight(a.code) < weight(b.code);
    });
    // A listing without copy counts has each kernel once, so lists of equal length pair one to one.
    const bool counts_copies = before.front().copies != 0 || now.size() != before.size();
    const auto copies_now = [&](const kernel* each) { return counts_copies ? each->copies : 1; };
    const auto copies_before = [](const saved_kernel& each) { return std::max(each.copies, 1); };
    std::int64_t surplus = 0;
    for (const kernel* each : now) surplus += copies_now(each);
    for (const saved_kernel& each : before) surplus -= copies_before(each);

    auto partner = before.begin();
    std::int64_t used = 0;  // of the partner's copies
    for (const kernel* each : now) {
      std::vector<std::string> complaints;
      complaints.reserve(before.size());
      for (const saved_kernel& other : before) complaints.push_back(regression(*each, other));
      const auto clean =
          static_cast<std::size_t>(std::count(complaints.begin(), complaints.end(), ""));
      if (clean == 0) {
        report(*each, complaints.back());
      } else if (surplus == 0) {
        report(*each, complaints[static_cast<std::size_t>(partner - before.begin())]);
      } else if (clean != before.size()) {
        found_.cannot_check(*each,
                            "several kernels have this name, and not as many as in the baseline. "
                            "Rename them, or save a new baseline");
      }
      used += copies_now(each);
      for (; partner + 1 != before.end() && used >= copies_before(*partner); ++partner)
        used -= copies_before(*partner);
    }
  }

  /// Empty if the kernel is no worse, with either launch's settings or from one to the other.
  std::string regression(const kernel& each, const saved_kernel& before) const {
    const compiled_kernel& now = each.code;
    if (now.local_bytes > before.code.local_bytes) {
      return format("{} local bytes, up from the baseline's {}",
                    {now.local_bytes, before.code.local_bytes});
    }
    const settings ours{threads_of(now, asked_), asked_.dynamic_bytes};
    std::string complaint = lost_blocks(each, ours, before.code, ours);
    if (!complaint.empty() || (before.threads == 0 && saved_.dynamic_bytes == 0)) return complaint;
    const settings theirs{before.threads != 0 ? before.threads : ours.threads,
                          saved_.dynamic_bytes};
    complaint = lost_blocks(each, theirs, before.code, theirs);
    if (!complaint.empty()) return complaint;
    return lost_blocks(each,
                       {ours.threads != 0 ? ours.threads : theirs.threads, ours.dynamic_bytes},
                       before.code, theirs);
  }

  /// If no block size is known, all are compared. If the two sizes differ, resident threads are
  /// compared.
  std::string lost_blocks(const kernel& each, settings ours, const compiled_kernel& before,
                          settings theirs) const {
    const compiled_kernel& now = each.code;
    const std::int64_t bytes_now = now.shared_bytes + ours.dynamic_bytes;
    const std::int64_t bytes_before = before.shared_bytes + theirs.dynamic_bytes;
    if (now.registers <= before.registers && bytes_now <= bytes_before &&
        now.barriers <= before.barriers && ours.threads == theirs.threads)
      return {};
    std::string change = format("registers {} to {}, shared bytes {} to {}",
                                {before.registers, now.registers, bytes_before, bytes_now});
    if (ours.threads != theirs.threads)
      append(change, ", threads {} to {}", {theirs.threads, ours.threads});
    const std::optional<blockfit::device_limits> device = device_for(each, asked_);
    if (!device) return change + ", and no known GPU to judge that by: add --device";

    const auto blocks_of = [&](const compiled_kernel& code, int threads, std::int64_t bytes) {
      return occupancy_on(*device, {threads, code.registers, bytes, std::max(code.barriers, 1)})
          .resident.blocks_per_sm;
    };
    const int last = ours.threads != 0 ? ours.threads : max_block_threads;
    for (int threads = ours.threads != 0 ? last : warp_size; threads <= last;
         threads += warp_size) {
      const int threads_before = theirs.threads != 0 ? theirs.threads : threads;
      const int blocks_now = blocks_of(now, threads, bytes_now);
      const int blocks_before = blocks_of(before, threads_before, bytes_before);
      if (blocks_now * threads >= blocks_before * threads_before) continue;
      return format(
          "{} blocks per SM at {} threads, {} the baseline's {} ({})",
          {blocks_now, threads, blocks_now < blocks_before ? "down from" : "a lower occupancy than",
           blocks_before, change});
    }
    return {};
  }

  const launch& asked_;
  const baseline& saved_;
  findings& found_;
};

/// "k<64>", from "k<64>(int*)".
std::string without_parameters(const std::string& name) {
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 0 && name.back() == ')';) {
    depth += int{name[at] == ')'} - int{name[at] == '('};
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

}  // namespace

void check_baseline(const std::vector<kernel>& kernels, const launch& asked, const baseline& saved,
                    findings& found) {
  using key = std::pair<std::string, std::string>;
  std::map<key, std::vector<const kernel*>> present;
  for (const kernel& each : kernels) present[{each.name, each.target}].push_back(&each);
  std::multimap<key, const std::vector<saved_kernel>*> gone;
  for (const auto& [name, before] : saved.kernels) {
    if (present.count(name) == 0)
      gone.emplace(key{without_parameters(name.first), name.second}, &before);
  }

  const comparer judge{asked, saved, found};
  std::vector<const kernel*> added;
  for (const auto& [name, now] : present) {
    const key bare{without_parameters(name.first), name.second};
    if (const auto same = saved.kernels.find(name); same != saved.kernels.end()) {
      judge.compare(now, same->second);
    } else if (gone.count(bare) == 1) {  // only its parameters have changed
      judge.compare(now, *gone.extract(bare).mapped());
    } else {
      added.insert(added.end(), now.begin(), now.end());
    }
  }
  if (added.size() == kernels.size())
    throw refusal{"the baseline has none of these kernels. Save a new one with --json."};
  for (const kernel* each : added) {
    if (!gone.empty()) {
      found.cannot_check(
          *each, "it is not in the baseline, and may once have been " + gone.begin()->first.first +
                     " on " + gone.begin()->first.second + ", which is gone. Save a new baseline");
    } else if (each->code.local_bytes != 0) {
      found.cannot_check(
          *each, format("it is not in the baseline, and has {} local bytes. Save a new baseline",
                        {each->code.local_bytes}));
    } else {
      found.notes.push_back(each->name + " on " + each->target + " is new, and has no local bytes");
    }
  }
}

}  // namespace inspect
