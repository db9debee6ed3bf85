#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/blockfit.hpp>
#include <blockfit/detail/family.hpp>
#include <blockfit/switches.hpp>
#include <string>

namespace blockfit {

/// Kernels that differ in switches: one member for each combination of their cases. `make_family`
/// makes one. Each member is an ordinary kernel, with its own choice and tuning results, and is
/// loaded on its first use. A family is an immutable value, and safe to share among threads.
///
///     norms.select(blockfit::type<float>, is_fused).launch(work, stream, in, out, n);
///     norms.visit(type_index, is_fused, [&](auto type, auto fused, const auto& kernel) { ... });
template <class Members>
class family {
 public:
  /// Takes one argument per switch, and returns that member's `kernel_handle` without locking or
  /// allocating. An unknown case or a skipped member is an error that lists the existing members.
  /// Members that have the same types must have the same signature.
  template <class... Given>
  BLOCKFIT_RAISES auto select(const Given&... given) const {
    constexpr std::size_t first = Members::template first_reached<false, Given...>();
    if constexpr (first == member_count) {
      return detail::failed_declaration{};
    } else {
      return detail::handle_of(typename Members::template signature_at<first>{},
                               data_.reference(member_or_raise(given...)));
    }
  }

  /// Like `select`, but stores the member in the handle that is passed last. If there is no such
  /// member, it returns `cudaErrorInvalidValue` and leaves the handle unchanged.
  template <class... GivenThenHandle>
  [[nodiscard]] cudaError_t try_select(GivenThenHandle&&... parts) const {
    return detail::with_last_first(
        [this](auto& handle, const auto&... given) {
          if (!this->template has<false>(given...)) return cudaErrorInvalidValue;
          handle = this->select(given...);
          return cudaSuccess;
        },
        parts...);
  }

  /// Takes one argument per switch and then a callable, which is called with one constant per
  /// switch and then the member. Returns the callable's result, whose type must be the same for all
  /// members.
  template <class... GivenThenVisitor>
  BLOCKFIT_RAISES decltype(auto) visit(GivenThenVisitor&&... parts) const {
    return detail::with_last_first(
        [this](auto& visitor, const auto&... given) -> decltype(auto) {
          return this->visit_by(visitor, given...);
        },
        parts...);
  }

  /// Like `visit`, but returns `cudaErrorInvalidValue` if there is no such member. Otherwise it
  /// returns the callable's `cudaError_t`, or success if the callable returns another type.
  template <class... GivenThenVisitor>
  [[nodiscard]] cudaError_t try_visit(GivenThenVisitor&&... parts) const {
    return detail::with_last_first(
        [this](auto& visitor, const auto&... given) {
          return this->try_visit_by(visitor, given...);
        },
        parts...);
  }

  /// Calls `visitor` as `visit` does, for each member that is not skipped.
  template <class Visitor>
  void for_each(Visitor&& visitor) const {
    visit_each(visitor, typename Members::indices{});
  }

  /// Loads every member now.
  BLOCKFIT_RAISES void prepare() const {
    for (std::size_t member = 0; member < member_count; ++member) {
      if (!outline().is_skipped[member])
        detail::handle_of(detail::signature<>{}, data_.reference(member)).prepare();
    }
  }

  /// The same family, whose members' names have `text` before their cases. See
  /// `kernel_handle::named`.
  family named(const char* text) const { return {detail::access{}, data_.named(text)}; }
  family named(const std::string& text) const { return named(text.c_str()); }

  /// The function template's name. A member's name adds its cases, as in "norm[float, true]".
  std::string name() const { return detail::family_name(data_.any_member()); }

 private:
  friend detail::access;
  static constexpr std::size_t member_count = Members::product::member_count;

  constexpr family(detail::access, const detail::family_data<member_count>& data) : data_{data} {}

  const detail::family_outline& outline() const { return *data_.labels.family; }

  template <bool IsVisit, class... Given>
  bool has([[maybe_unused]] const Given&... given) const {
    if constexpr (Members::template first_reached<IsVisit, Given...>() == member_count) {
      return false;
    } else {
      return detail::member_for(Members::outlines::whole,
                                detail::values_for(typename Members::product{}, given...).all) !=
             member_count;
    }
  }

  template <class... Given>
  BLOCKFIT_RAISES std::size_t member_or_raise(const Given&... given) const {
    const auto numbers = detail::values_for(typename Members::product{}, given...);
    const std::size_t member = detail::member_for(Members::outlines::whole, numbers.all);
    if (member == member_count) detail::raise_absent(data_, numbers.all);
    return member;
  }

  template <class Visitor, class... Given>
  BLOCKFIT_RAISES decltype(auto) visit_by([[maybe_unused]] Visitor& visitor,
                                          [[maybe_unused]] const Given&... given) const {
    constexpr std::size_t first = Members::template first_reached<true, Given...>();
    if constexpr (first != member_count) {
      const std::size_t member = member_or_raise(given...);
      return detail::visit_table<Members, first, Visitor, Given...>::at(
          member, typename Members::indices{})(visitor, data_.reference(member));
    }
  }

  template <class Visitor, class... Given>
  cudaError_t try_visit_by(Visitor& visitor, const Given&... given) const {
    if (!has<true>(given...)) return cudaErrorInvalidValue;
    if constexpr (std::is_same_v<decltype(visit_by(visitor, given...)), cudaError_t>) {
      return visit_by(visitor, given...);
    } else {
      static_cast<void>(visit_by(visitor, given...));
      return cudaSuccess;
    }
  }

  template <class Visitor, std::size_t... Member>
  void visit_each(Visitor& visitor, std::index_sequence<Member...>) const {
    [[maybe_unused]] const bool visited[] = {visit_if_present<Member>(visitor)...};
  }

  template <std::size_t Member, class Visitor>
  bool visit_if_present([[maybe_unused]] Visitor& visitor) const {
    if constexpr (!Members::outlines::is_skipped[Member])
      static_cast<void>(detail::visit_member<Members, Member>(visitor, data_.reference(Member)));
    return true;
  }

  detail::family_data<member_count> data_;
};

/// Declares a family, without any CUDA call.
///
/// The arguments are one or more switches, then those of `make_kernel`. `describe` gets one
/// constant per switch, then one per axis, and may `skip` some or all of a member's points. If
/// `describe` captures nothing and can run at compile time, the family is a constant.
///
///     static const auto norms = blockfit::make_family(
///         blockfit::cases<false, true>, blockfit::block_sizes<128, 256>,
///         [](auto fused, auto block) { return norm<fused, block>; });
template <class... Parts>
BLOCKFIT_PER_LIBRARY constexpr auto make_family(Parts... parts) {
  return detail::declare_family<family>(parts...);
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
