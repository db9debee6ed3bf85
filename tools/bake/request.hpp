#pragma once

#include <blockfit/detail/records/trial_notes.hpp>
#include <blockfit/detail/support/text.hpp>
#include <cstddef>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "../common/command_line.hpp"

namespace bake {

namespace detail = blockfit::detail;
using detail::append;
using detail::format;
using detail::point;
using detail::record;
using detail::record_kind;
using record_list = std::vector<const record*>;
using index_list = std::vector<std::size_t>;

using text_list = std::vector<std::string>;

/// Replaces `std::stable_sort`, which in libstdc++ 12 triggers a deprecation warning in Clang.
template <class Item, class Less>
void sort_stably(std::vector<Item>& items, Less is_less) {
  std::list<Item> sorted(items.begin(), items.end());
  sorted.sort(is_less);
  items.assign(sorted.begin(), sorted.end());
}

using command::refusal;

/// What the command line asks for. An empty list selects everything.
struct request {
  text_list files;
  text_list kernels;
  text_list gpus;
  text_list codes;
  text_list tables;
  text_list sources;
  std::optional<std::string> key;
  text_list keep;
  double within = 0.02;
  std::optional<std::size_t> max_candidates;
  std::string name;
  std::string output;  ///< empty for the standard output
  std::string plot;
  bool allows_untuned = false;
  text_list untuned;  ///< names that the header must have
  bool is_plain = false;
  bool is_unchecked = false;

  // From blockfit-tune.
  std::vector<detail::trial_note> trials;
  std::vector<record> trial_tables;  ///< parsed from the `table` notes in `trials`
  bool is_for_search = false;        ///< leaves out keyed results, and allows an empty header
  bool trusts_all = false;           ///< also keeps unverified candidates, to learn which to verify

  void set_trials(std::vector<detail::trial_note> notes) {
    trials = std::move(notes);
    for (const detail::trial_note& each : trials) {
      if (each.kind == detail::note_kind::table)
        trial_tables.push_back(detail::record_reader{each.text}.facts);
    }
  }
};

}  // namespace bake
