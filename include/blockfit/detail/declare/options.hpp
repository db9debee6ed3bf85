#pragma once

#include <blockfit/detail/space/table_source.hpp>
#include <blockfit/extent.hpp>
#include <boost/hana/type.hpp>
#include <type_traits>

// The types behind <blockfit/candidate.hpp>.
namespace blockfit::detail {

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
struct rows_per_block_option {
  std::int64_t rows;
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
constexpr void set_option(candidate_options& all, const rows_per_block_option& option) {
  all.has_rows_per_block = true;
  all.rows_per_block = option.rows;
}
constexpr void set_option(candidate_options& all, const dynamic_bytes_option& option) {
  all.dynamic_bytes = option.bytes;
}
constexpr void set_option(candidate_options& all, const storage_layout& option) {
  all.storage = option;
}

template <class T, class... Among>
constexpr int times_among = (0 + ... + int{std::is_same_v<T, Among>});

struct sets_option {
  template <class T>
  auto operator()(const T& option) const
      -> decltype(detail::set_option(std::declval<candidate_options&>(), option));
};

/// Whether `set_option` accepts a `T`.
template <class T>
constexpr bool is_option = decltype(boost::hana::is_valid(sets_option{}, std::declval<T>()))::value;

template <class T>
constexpr storage_layout storage_of([[maybe_unused]] bool is_dynamic) {
  using place = storage_layout::place;
  if constexpr (std::is_void_v<T>) {
    return {place::none};
  } else {
    return {is_dynamic ? place::dynamic_memory : place::static_memory, sizeof(T), alignof(T)};
  }
}

template <class... Parameters>
struct described_candidate {
  void (*function)(Parameters...);
  candidate_options options;
};

}  // namespace blockfit::detail
