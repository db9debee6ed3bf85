#pragma once

#include <blockfit/detail/support/text.hpp>
#include <cstdio>
#include <cstring>

namespace blockfit::detail {

BLOCKFIT_COLD inline void append_number(std::string& out, const char* prefix, long long number) {
  char digits[24];
  std::snprintf(digits, sizeof digits, "%s%lld", prefix, number);
  out += digits;
}

BLOCKFIT_BODY void text_argument::append_to(std::string& out) const {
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

BLOCKFIT_COLD_BODY void append(std::string& out, const char* pattern, text_arguments arguments) {
  for (const text_argument& argument : arguments) {
    const char* hole = std::strstr(pattern, "{}");
    if (hole == nullptr) break;
    out.append(pattern, static_cast<std::size_t>(hole - pattern));
    argument.append_to(out);
    pattern = hole + 2;
  }
  out += pattern;
}

BLOCKFIT_COLD_BODY std::string format(const char* pattern, text_arguments arguments) {
  std::string text;
  append(text, pattern, arguments);
  return text;
}

BLOCKFIT_BODY std::string decimal(double value, int places) {
  long long unit = 1;
  for (int place = 0; place < places; ++place) unit *= 10;
  const double scaled = smaller(value * static_cast<double>(unit) + 0.5, 9e18);
  const auto whole = static_cast<long long>(scaled);
  return format("{}.{}", {whole / unit, format("{}", {unit + whole % unit}).c_str() + 1});
}

}  // namespace blockfit::detail
