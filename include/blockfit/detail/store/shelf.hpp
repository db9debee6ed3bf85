#pragma once

#include <blockfit/detail/store/results_text.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

// What a tuner has been given, and what it has added. Tuners that read the same text share one
// copy.
namespace blockfit::detail {

struct read_text {
  result_set set;
  load_report report;
};

/// The reading of this text that some tuner still holds, or else a new one.
BLOCKFIT_PER_LIBRARY inline cudaError_t read_shared(std::string_view text,
                                                    std::shared_ptr<const read_text>& read,
                                                    std::string& why) {
  struct readings {
    std::mutex mutex;
    std::map<std::pair<std::size_t, std::size_t>, std::weak_ptr<const read_text>> by_size_and_hash;
  };
  static auto* const all = new readings;  // never freed, as static tuners may end after it would
  if (const cudaError_t status = check_results_size(text.size(), 0, why)) return status;
  const std::pair key{text.size(), std::hash<std::string_view>{}(text)};
  const std::lock_guard lock{all->mutex};
  auto& held = all->by_size_and_hash;
  for (auto at = held.begin(); at != held.end();)
    at = at->second.expired() ? held.erase(at) : std::next(at);
  read = entry(held, key).lock();
  if (read != nullptr) return cudaSuccess;
  const std::shared_ptr<read_text> fresh = share(new read_text);
  if (const cudaError_t status = read_results(text, fresh->set, fresh->report, why)) return status;
  entry(held, key) = read = fresh;
  return cudaSuccess;
}

/// Layers of results, where a newer one hides an older. Not thread-safe.
class shelf {
 public:
  /// Its results replace what was known of their problems.
  void adopt(const std::shared_ptr<const read_text>& given, bool is_fresh) {
    constexpr std::size_t most_layers = 4;
    for (const auto& [key, result] : given->set.results) {
      if (own_.results.empty()) break;
      for (const auto& rival : own_.rivals_of(key)) {
        if (result.is_settled() || !rival->second.is_settled()) own_.results.erase(rival);
      }
    }
    for (auto at = layers_.begin(); at != layers_.end();)
      at = at->read == given ? layers_.erase(at) : std::next(at);
    if (layers_.size() == most_layers) layers_ = {{share(new read_text{flattened(), {}}), false}};
    layers_.push_back({given, is_fresh});
  }

  void put(const result_key& key, const stored_result& result) { own_.offer(key, result, true); }
  void mark(const mark_key& key, const std::string& label) {
    entry(own_.marks, key).labels.insert(label);
  }

  result_set all() const {
    result_set set = flattened();
    set.merge(own_);
    return set;
  }

  /// Calls `visit(key, result)` for this kernel and tag, newest layer first.
  template <class Visit>
  void for_each_result(const std::string& kernel, const std::string& tag, Visit visit) const {
    const result_key first{kernel, tag, {}, {}, {}, {}, {}, {}};
    for_each_set([&](const result_set& set) {
      for (auto at = set.results.lower_bound(first);
           at != set.results.end() && at->first.kernel == kernel && at->first.tag == tag; ++at)
        visit(at->first, at->second);
    });
  }

  template <class Visit>
  void for_each_mark(const std::string& kernel, Visit visit) const {
    const mark_key first{kernel, {}, {}, {}, {}, {}};
    for_each_set([&](const result_set& set) {
      for (auto at = set.marks.lower_bound(first);
           at != set.marks.end() && at->first.kernel == kernel; ++at)
        visit(at->first, at->second);
    });
  }

 private:
  struct layer {
    std::shared_ptr<const read_text> read;
    bool is_fresh;
  };

  template <class Visit>
  void for_each_set(Visit visit) const {
    visit(own_);
    for (auto at = layers_.rbegin(); at != layers_.rend(); ++at) visit(at->read->set);
  }

  result_set flattened() const {
    result_set set;

    for (const layer& each : layers_) set.cover_with(each.read->set, each.is_fresh);
    return set;
  }

  std::vector<layer> layers_;
  result_set own_;
};

}  // namespace blockfit::detail
