#pragma once

#include <blockfit/detail/support/abi.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/extent.hpp>
#include <initializer_list>
#include <string>
#include <type_traits>

namespace blockfit::detail {

/// One value for `append`. Text and extents are held by reference, so use this only as an argument.
class text_argument {
 public:
  text_argument(const char* text) : kind_{kind::text}, text_{text} {}
  text_argument(const std::string& text) : text_argument{text.c_str()} {}
  text_argument(const extent& size) : kind_{kind::size}, size_{&size} {}
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  text_argument(T number) : kind_{kind::number}, number_{static_cast<long long>(number)} {}

  BLOCKFIT_PER_LIBRARY void append_to(std::string& out) const;

 private:
  enum class kind { text, number, size } kind_;
  union {
    const char* text_;
    long long number_;
    const extent* size_;
  };
};

using text_arguments = std::initializer_list<text_argument>;

/// Appends `pattern` with each `{}` replaced by the next argument. One function serves every
/// message: streams and string sums would each add to the compile time of the user's file.
BLOCKFIT_PER_LIBRARY void append(std::string& out, const char* pattern,
                                 text_arguments arguments = {});

BLOCKFIT_PER_LIBRARY std::string format(const char* pattern, text_arguments arguments);

/// A non-negative value with one or more decimals, and a point whatever the locale.
BLOCKFIT_PER_LIBRARY std::string decimal(double value, int places);

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/support/text.ipp>
#endif
