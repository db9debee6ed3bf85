#pragma once

#include <driver_types.h>

#include <blockfit/detail/support/host_only.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace blockfit::detail {

/// Any number, for a message. `long double` would do, but nvcc warns of it.
struct any_number {
  double rounded = 0;
  std::uint64_t bits = 0;  ///< of an integer of up to 64 bits; otherwise 0
};

/// An argument whose value its parameter cannot hold.
struct misfit {
  std::size_t position = 0;  ///< from 1; 0 when every argument fits
  any_number value;
  std::size_t parameter_bits = 0;
  bool parameter_signed = false;
};

/// Casts through char, since a type may overload unary &.
template <class T>
void* address_of(const T& object) {
  return &const_cast<char&>(reinterpret_cast<const volatile char&>(object));
}

/// Converts as an integer parameter does, and remembers a value that does not fit.
template <class T>
class checked_integer {
 public:
  checked_integer() = default;

  template <class From, std::enable_if_t<std::is_convertible_v<const From&, T>, int> = 0>
  BLOCKFIT_HOST_ONLY checked_integer(const From& given) {
    BLOCKFIT_ON_HOST(take(given, 0));
  }

  T value{};
  bool fits = true;
  any_number misfit_value;

 private:
  /// Unary plus finds the number inside an enum, an atomic or an `integral_constant`.
  template <class From, class Number = decltype(+std::declval<const From&>()),
            std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  void take(const From& given, int /*preferred*/) {
    const Number number = +given;
    if constexpr (std::is_floating_point_v<Number>) {
      constexpr auto end =
          2 * static_cast<Number>(T{1} << (8 * sizeof(T) - 2)) * (std::is_signed_v<T> ? 1 : 2);
      fits = number < end && (std::is_signed_v<T> ? number >= -end : number > -1);
      if (fits) value = static_cast<T>(number);
    } else {
      value = static_cast<T>(number);
      fits = static_cast<Number>(value) == number && (value > 0) == (number > 0);
    }
    if (fits) return;
    misfit_value.rounded = static_cast<double>(number);
    if constexpr (std::is_integral_v<Number> && sizeof(Number) <= sizeof(std::uint64_t))
      misfit_value.bits = static_cast<std::uint64_t>(number);
  }

  template <class From>
  void take(const From& given, long /*fallback*/) {
    value = given;
  }
};

template <class T>
struct argument_for {
  using type =
      std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, checked_integer<T>, T>;
};

/// A reference parameter, such as to managed memory, is passed as its address.
template <class T>
struct passed_reference {
  passed_reference(T& given) : address{detail::address_of(given)} {}
  void* address;
};

template <class T>
struct argument_for<T&> {
  using type = passed_reference<T>;
};

/// What a launch takes for a kernel parameter of type `T`. Arguments are passed by value, as with
/// `<<<>>>`, because some arrays and reducers move to the GPU in their copy constructors.
template <class T>
using argument = typename argument_for<T>::type;

/// The arguments of one launch, with their types erased.
struct argument_list {
  void** addresses;
  const misfit* first_misfit;
};

/// Points at the caller's arguments, so it must not outlive them.
template <std::size_t Count>
class packed_arguments {
 public:
  template <class... Arguments>
  explicit packed_arguments(const Arguments&... arguments) {
    (add(arguments), ...);
  }

  argument_list list() { return {addresses_, misfit_.position != 0 ? &misfit_ : nullptr}; }

 private:
  template <class T>
  void add(const T& given) {
    addresses_[added_++] = detail::address_of(given);
  }

  template <class T>
  void add(const checked_integer<T>& given) {
    add(given.value);
    if (!given.fits && misfit_.position == 0) {
      misfit_ = {added_, given.misfit_value, 8 * sizeof(T), std::is_signed_v<T>};
    }
  }

  void* addresses_[Count + 1] = {};
  std::size_t added_ = 0;
  misfit misfit_;
};

/// Selects the overloads that exist only to reject a call in one sentence.
template <std::size_t Given, std::size_t Expected>
using if_wrong_count = std::enable_if_t<Given != Expected, int>;

template <std::size_t Given>
cudaError_t reject_argument_count() {
  static_assert(Given == SIZE_MAX,
                "blockfit: wrong number of arguments; after the stream, pass one for each of the "
                "kernel's parameters, even those with a default argument.");
  return cudaErrorInvalidValue;
}

}  // namespace blockfit::detail
