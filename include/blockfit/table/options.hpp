#pragma once

#include <blockfit/model/candidate.hpp>
#include <blockfit/model/extent.hpp>
#include <blockfit/model/table.hpp>
#include <type_traits>

// What `describe` can return.
namespace blockfit {
namespace detail {

struct skipped_point {};

struct threads_option {
  extent shape;
};
struct per_thread_option {
  extent items;
};
struct per_block_option {
  extent items;
};
struct dynamic_bytes_option {
  std::int64_t bytes;
};

constexpr void set_option(candidate_options& all, const threads_option& option) {
  all.has_threads = true;
  all.threads = option.shape;
}
constexpr void set_option(candidate_options& all, const per_thread_option& option) {
  all.per_thread = option.items;
}
constexpr void set_option(candidate_options& all, const per_block_option& option) {
  all.has_per_block = true;
  all.per_block = option.items;
}
constexpr void set_option(candidate_options& all, const dynamic_bytes_option& option) {
  all.dynamic_bytes = option.bytes;
}
constexpr void set_option(candidate_options& all, const storage_layout& option) {
  all.storage = option;
}

template <class T, class... Among>
constexpr int times_among = (0 + ... + int{std::is_same_v<T, Among>});

template <class T>
constexpr bool is_option = times_among<T, threads_option, per_thread_option, per_block_option,
                                       dynamic_bytes_option, storage_layout> == 1;

template <class... Parameters>
struct described_candidate {
  void (*function)(Parameters...);
  candidate_options options;
};

}  // namespace detail

/// Return it under `if constexpr` for a point that must never be instantiated.
constexpr detail::skipped_point skip{};

/// The block's shape, when it is not `block` × 1 × 1.
constexpr detail::threads_option threads(detail::amount x, detail::amount y = 1,
                                         detail::amount z = 1) {
  return {{x, y, z}};
}

/// The items one thread covers.
constexpr detail::per_thread_option per_thread(detail::amount x, detail::amount y = 1,
                                               detail::amount z = 1) {
  return {{x, y, z}};
}

/// The items one block covers, when that is not threads × `per_thread`.
constexpr detail::per_block_option per_block(detail::amount x, detail::amount y = 1,
                                             detail::amount z = 1) {
  return {{x, y, z}};
}

/// Bytes for the kernel's own `extern __shared__` array.
constexpr detail::dynamic_bytes_option dynamic_bytes(detail::amount bytes) { return {bytes.value}; }

/// An instantiation with options.
template <class... Parameters, class... Options>
constexpr detail::described_candidate<Parameters...> candidate(void (*function)(Parameters...),
                                                               Options... options) {
  constexpr bool all_options = (detail::is_option<Options> && ...);
  static_assert(all_options,
                "blockfit: candidate() takes threads, per_thread, per_block, dynamic_bytes and "
                "storage<T> as options.");
  static_assert(((detail::times_among<Options, Options...> == 1) && ...),
                "blockfit: candidate() takes each option once, and a kernel has one storage<T>.");
  detail::candidate_options all;
  if constexpr (all_options) (detail::set_option(all, options), ...);
  return {function, all};
}

}  // namespace blockfit
