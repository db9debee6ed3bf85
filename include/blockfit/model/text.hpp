#pragma once

#include <blockfit/model/compiler.hpp>
#include <blockfit/model/extent.hpp>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <string>
#include <type_traits>

namespace blockfit::detail {

/// One value for `append`. It refers to its text or extent, so it lives only as an argument.
class text_argument {
 public:
  text_argument(const char* text) : kind_{kind::text}, text_{text} {}
  text_argument(const std::string& text) : text_argument{text.c_str()} {}
  text_argument(const extent& size) : kind_{kind::size}, size_{&size} {}
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  text_argument(T number) : kind_{kind::number}, number_{static_cast<long long>(number)} {}

  void append_to(std::string& out) const {
    if (kind_ == kind::text) {
      out += text_;
    } else if (kind_ == kind::number) {
      append_number(out, "", number_);
    } else {
      append_number(out, "", size_->x);
      if (size_->y != 1 || size_->z != 1) append_number(out, "x", size_->y);
      if (size_->z != 1) append_number(out, "x", size_->z);
    }
  }

 private:
  BLOCKFIT_COLD static void append_number(std::string& out, const char* prefix, long long number) {
    char digits[24];
    std::snprintf(digits, sizeof digits, "%s%lld", prefix, number);
    out += digits;
  }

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
BLOCKFIT_COLD inline void append(std::string& out, const char* pattern,
                                 text_arguments arguments = {}) {
  for (const text_argument& argument : arguments) {
    const char* hole = std::strstr(pattern, "{}");
    if (hole == nullptr) break;
    out.append(pattern, static_cast<std::size_t>(hole - pattern));
    argument.append_to(out);
    pattern = hole + 2;
  }
  out += pattern;
}

BLOCKFIT_COLD inline std::string format(const char* pattern, text_arguments arguments) {
  std::string text;
  append(text, pattern, arguments);
  return text;
}

/// A non-negative value with one or more decimals, and a point whatever the locale.
inline std::string decimal(double value, int places) {
  long long unit = 1;
  for (int place = 0; place < places; ++place) unit *= 10;
  const double scaled = smaller(value * static_cast<double>(unit) + 0.5, 9e18);
  const auto whole = static_cast<long long>(scaled);
  return format("{}.{}", {whole / unit, format("{}", {unit + whole % unit}).c_str() + 1});
}

}  // namespace blockfit::detail
