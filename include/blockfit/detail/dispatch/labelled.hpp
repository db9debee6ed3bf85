#pragma once

#include <blockfit/detail/dispatch/kernel_state.hpp>
#include <blockfit/detail/space/member_names.hpp>
#include <cstring>
#include <string>

// A constant kernel builds its table with no arguments, so its labels travel in the handle, and are
// joined to the table here. Each distinct set of labels makes a kernel of its own.
namespace blockfit::detail {

struct labelled_kernel {
  table_labels labels;
  const kernel_state* state;
  const labelled_kernel* next;
};

/// Labels with equal text share a kernel. With `remembers`, `find_labelled` finds these pointers.
BLOCKFIT_COLD inline const kernel_state* add_labels(const kernel_state& bare,
                                                    const table_labels& labels, bool remembers) {
  const std::string cases = labels.family != nullptr ? cases_of(*labels.family, labels.member) : "";
  auto* fresh = new kernel_state{new candidate_table{*bare.table, labels, cases}, bare.cuda,
                                 nullptr, bare.autotune};
  auto* entry =
      new labelled_kernel{remembers ? labels : table_labels{}, fresh, bare.labelled.load()};
  do {
    for (const labelled_kernel* known = entry->next; known != nullptr && fresh != nullptr;
         known = known->next) {
      if (!known->state->table->has_labels_of(*fresh->table)) continue;
      delete fresh->table;
      delete fresh;
      fresh = nullptr;
      entry->state = known->state;
    }
    if (fresh == nullptr && !remembers) {
      const kernel_state* known = entry->state;
      delete entry;
      return known;
    }
  } while (!bare.labelled.compare_exchange_strong(entry->next, entry));
  return entry->state;
}

/// After the first call for these labels, this takes no lock and allocates nothing.
inline const kernel_state* find_labelled(const kernel_state& bare, const table_labels& labels) {
  for (const labelled_kernel* known = bare.labelled.load(std::memory_order_acquire);
       known != nullptr; known = known->next) {
    if (std::memcmp(&known->labels, &labels, sizeof labels) == 0) return known->state;
  }
  return add_labels(bare, labels, true);
}

/// Equal text gives the same kernel. A control character would break the lines that show the name,
/// so it becomes a blank.
inline const kernel_state* find_named(const kernel_state& unnamed, std::string text) {
  for (char& letter : text) letter = static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  for (const kernel_state* newest = unnamed.named.load(std::memory_order_acquire);;) {
    for (const kernel_state* known = newest; known != nullptr; known = known->next) {
      if (known->given_name == text) return known;
    }
    auto* fresh = new kernel_state{unnamed.table, unnamed.cuda, newest, unnamed.autotune};
    fresh->given_name = text;
    fresh->unnamed = &unnamed;
    if (unnamed.named.compare_exchange_strong(newest, fresh)) return fresh;
    delete fresh;
  }
}

}  // namespace blockfit::detail
