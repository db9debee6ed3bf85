#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/declare/options.hpp>
#include <blockfit/shared.hpp>

// What `describe` can return besides a bare instantiation. The sizes are checked on first use.
//
//     return blockfit::candidate(blur<side, items>, blockfit::threads(side, side),
//                                blockfit::per_thread(items));
namespace blockfit {

/// Return this from `describe`, under `if constexpr`, for a point that must not be instantiated.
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

/// The items one block covers, when that is not threads × `per_thread`. It overrides `per_thread`.
constexpr detail::per_block_option per_block(detail::amount x, detail::amount y = 1,
                                             detail::amount z = 1) {
  return {{x, y, z}};
}

/// Each block covers this many rows, and divides its items among them: `tile()` is {items per row,
/// `rows`, 1}. The grid rounds up, so the kernel must check its row index. Such a candidate runs
/// only `rows` work.
constexpr detail::rows_per_block_option rows_per_block(detail::amount rows) { return {rows.value}; }

/// Bytes for the kernel's own `extern __shared__` array.
constexpr detail::dynamic_bytes_option dynamic_bytes(detail::amount bytes) { return {bytes.value}; }

/// Declares that the kernel calls `shared<T>()`. `storage<void>` declares that it does not, for a
/// table in which only some candidates do.
template <class T>
constexpr detail::storage_layout storage =
    detail::storage_of<T>(is_dynamic_storage<std::conditional_t<std::is_void_v<T>, char, T>>);

/// The dynamic shared bytes to pass to `<<<>>>`, for a kernel that calls `shared<T>()` and also has
/// an `extern __shared__` array of `own_bytes`.
template <class T>
constexpr std::size_t dynamic_bytes_with(std::size_t own_bytes = 0) {
  return static_cast<std::size_t>(
      detail::with_storage(static_cast<std::int64_t>(own_bytes), storage<T>));
}

/// An instantiation with any of the options above, each at most once.
template <class... Parameters, class... Options>
constexpr detail::described_candidate<Parameters...> candidate(void (*function)(Parameters...),
                                                               Options... options) {
  constexpr bool all_options = (detail::is_option<Options> && ...);
  static_assert(all_options,
                "blockfit: candidate() takes threads, per_thread, per_block, rows_per_block, "
                "dynamic_bytes and "
                "storage<T> as options.");
  static_assert(((detail::times_among<Options, Options...> == 1) && ...),
                "blockfit: candidate() takes each option once, and a kernel has one storage<T>.");
  detail::candidate_options all;
  if constexpr (all_options) (detail::set_option(all, options), ...);
  return {function, all};
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
