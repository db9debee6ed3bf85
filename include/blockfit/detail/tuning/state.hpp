#pragma once

#include <atomic>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/tuning/knowledge.hpp>
#include <blockfit/detail/tuning/ranking.hpp>
#include <blockfit/detail/tuning/stopwatch.hpp>
#include <chrono>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace blockfit::detail {

/// A launch whose timing has not been read yet.
struct pending_timing {
  stopwatch watch;
  int device;
  cudaStream_t stream;
  std::shared_ptr<bucket> teaches;
  std::size_t index;
  double items;
};

/// What the copies of one tuner share, and the members of its family. No callable of the user's
/// runs under its lock.
class tuner_state {
 public:
  tuner_state(const runtime_api& runtime, const timing_api& timing_calls)
      : cuda{&runtime}, timing{&timing_calls} {}

  const runtime_api* const cuda;
  const timing_api* const timing;

  /// Changes whenever a settled answer may have. It starts from the clock, so a later tuner at
  /// the same address never repeats a value.
  std::uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }

  template <class Use>
  auto with_knowledge(Use use) {
    const std::lock_guard lock{mutex_};
    return use(known_);
  }

  /// For uses that can change a settled answer.
  template <class Use>
  void revise(Use use) {
    const std::lock_guard lock{mutex_};
    use(known_);
    epoch_.fetch_add(1, std::memory_order_release);
  }

  cudaError_t locate(const snapshot& loaded, const planning_input& input, const std::string& tag,
                     bucket_address& address, std::string& why) {
    if (const cudaError_t status = find_bucket(input, true, address.key, why)) return status;
    address.other_keys = other_buckets(input);
    address.has_preference = !input.work.preferred.empty();
    address.is_invariant = input.ignores_count;
    address.tag = tag;
    const std::lock_guard lock{mutex_};
    address.build = &identity_of(loaded);
    return cudaSuccess;
  }

  /// `input` is `for_any_count`'s, here and in `locate`. The work's bucket, with every timing that
  /// has come in.
  cudaError_t bucket_for(const snapshot& loaded, const planning_input& input,
                         const std::string& tag, std::shared_ptr<bucket>& found, std::string& why) {
    bucket_address address{};
    if (const cudaError_t status = locate(loaded, input, tag, address, why)) return status;
    collect(loaded.context);
    found = with_knowledge([&](knowledge& known) { return known.find(address); });
    if (found != nullptr) return cudaSuccess;
    std::vector<entrant> ranked;
    if (const cudaError_t status = rank_by_model(input, ranked, why)) return status;
    found = with_knowledge([&](knowledge& known) { return known.find_or_add(address, ranked); });
    return found != nullptr ? cudaSuccess : refuse_all_wrong(why);
  }

  static cudaError_t refuse_all_wrong(std::string& why) {
    return detail::fail(
        why, cudaErrorInvalidConfiguration,
        "every candidate that fits has failed tune()'s check of its output. Mend the "
        "kernel or the check.");
  }

  /// When too many wait, the oldest is given up: its context may never be current again.
  void await(pending_timing timing_to_read) {
    constexpr std::size_t most_pending = 256;
    const std::lock_guard lock{mutex_};
    pending_.push_back(std::move(timing_to_read));
    if (pending_.size() > most_pending) give_up(pending_.begin());
  }

  /// Reads the timings of the current context that are ready, without waiting for any.
  void collect(std::uint64_t context) {
    const std::lock_guard lock{mutex_};
    cudaStream_t busy = nullptr;
    for (auto at = pending_.begin(); at != pending_.end();) {
      const auto each = at++;
      if (each->watch.context() != context || each->stream == busy) continue;
      double ns = 0;
      const cudaError_t status = each->watch.read(ns);
      if (status == cudaErrorNotReady) {
        busy = each->stream;
      } else if (status == cudaSuccess && ns > 0) {
        each->teaches->contest.finish(each->index, ns, each->items);
        pending_.erase(each);
      } else {
        ++each->teaches->failed_timings;
        give_up(each);
      }
    }
  }

  /// The same, for callers that have no snapshot. It makes no CUDA call unless timings wait.
  void collect() {
    std::uint64_t context = 0;
    const bool waiting = with_knowledge([&](knowledge&) { return !pending_.empty(); });
    if (waiting && cuda->current_context(context) == cudaSuccess) collect(context);
  }

 private:
  void give_up(std::list<pending_timing>::iterator lost) {
    lost->teaches->contest.cancel(lost->index);
    pending_.erase(lost);
  }

  /// GPUs of one model share an identity, and so what is learnt.
  const build_identity& identity_of(const snapshot& loaded) {
    const build_identity*& cached = entry(identities_, &loaded);
    if (cached != nullptr) return *cached;
    // A device's new context means that the old one is most likely gone, and its timings with it.
    for (auto at = pending_.begin(); at != pending_.end();) {
      const auto each = at++;
      if (each->device == loaded.device && each->watch.context() != loaded.context) give_up(each);
    }
    const build_identity identity =
        identify(loaded.profile, name_of(loaded.kernel),
                 [&](const candidate_spec& spec) { return signature_of(*loaded.kernel, spec); });
    cached =
        &builds_.insert({{identity.table, identity.gpu, identity.code}, identity}).first->second;
    return *cached;
  }

  std::atomic<std::uint64_t> epoch_{
      static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count())};
  std::mutex mutex_;
  knowledge known_;
  std::list<pending_timing> pending_;
  std::map<std::tuple<const candidate_table*, std::string, std::uint64_t>, build_identity> builds_;
  std::map<const snapshot*, const build_identity*> identities_;
};

}  // namespace blockfit::detail
