#pragma once

#include <blockfit/model/names.hpp>
#include <blockfit/table/options.hpp>
#include <type_traits>
#include <typeinfo>

// Captures each instantiation's name, for errors and offline planning. That needs RTTI and a
// `describe` that can run at compile time; without them only the driver can name a kernel.
namespace blockfit::detail {

template <class... Parameters>
constexpr auto function_of(void (*function)(Parameters...)) {
  return function;
}

template <class... Parameters>
constexpr auto function_of(const described_candidate<Parameters...>& described) {
  return described.function;
}

/// A constant of a stateless callable's type. C++17 cannot default-construct a lambda.
template <class Describe, bool = std::is_empty_v<Describe> && sizeof(Describe) == 1>
struct stateless {};

#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 11) || defined(_MSC_VER)
template <class Describe>
struct stateless<Describe, true> {
  static constexpr Describe make() { return __builtin_bit_cast(Describe, char{}); }
};
#endif

#if defined(__cpp_rtti) || defined(_CPPRTTI)
template <class Describe, class... Constants,
          auto Function = function_of(stateless<Describe>::make()(Constants{}...))>
const char* type_name_at(Describe*, Constants...) {
  return typeid(function_tag<Function>).name();
}
#endif

template <class... Constants>
const char* type_name_at(const void*, Constants...) {
  return nullptr;
}

}  // namespace blockfit::detail
