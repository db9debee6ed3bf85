#pragma once

#include <blockfit/detail/declare/options.hpp>
#include <cstddef>
#include <type_traits>
#include <typeinfo>

// Most `describe` lambdas capture nothing and can run at compile time. Each instantiation can then
// be named without the driver, and the kernel can be a constant.
namespace blockfit::detail {

/// The `typeid` of this tag names a kernel without the driver, even in a stripped program.
template <auto Function>
struct function_tag {};

template <class... Parameters>
constexpr auto function_of(void (*function)(Parameters...)) {
  return function;
}

template <class... Parameters>
constexpr auto function_of(const described_candidate<Parameters...>& described) {
  return described.function;
}

constexpr std::nullptr_t function_of(skipped_point) { return nullptr; }

/// Creates an instance of a stateless callable, since C++17 cannot default-construct a lambda.
template <class Describe, bool = std::is_empty_v<Describe> && sizeof(Describe) == 1 &&
                                 std::is_trivially_copyable_v<Describe>>
struct stateless {};

#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 11) || defined(_MSC_VER)
template <class Describe>
struct stateless<Describe, true> {
  static constexpr Describe make() { return __builtin_bit_cast(Describe, char{}); }
};
#endif

template <class Describe, class = void>
constexpr bool is_stateless = false;
template <class Describe>
constexpr bool is_stateless<Describe, std::void_t<decltype(stateless<Describe>::make())>> = true;

/// The `function_tag` of a point, or void if calling `describe` is not a constant expression.
template <class Describe, class... Constants,
          auto Function = detail::function_of(stateless<Describe>::make()(Constants{}...))>
function_tag<Function> tag_at(Describe*, Constants...);

template <class... Constants>
void tag_at(const void*, Constants...);

template <class Tag>
#if defined(__cpp_rtti) || defined(_CPPRTTI)
constexpr const std::type_info* type_of = &typeid(Tag);
#else
constexpr const std::type_info* type_of = nullptr;
#endif

}  // namespace blockfit::detail
