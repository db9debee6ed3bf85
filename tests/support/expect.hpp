#pragma once

#include <doctest/doctest.h>

#include <blockfit/error.hpp>
#include <initializer_list>
#include <string>

namespace test {

inline void expect_words(const std::string& text, std::initializer_list<std::string> parts) {
  for (const std::string& part : parts) {
    INFO("looked for \"", part, "\" in:\n", text);
    CHECK(text.find(part) != std::string::npos);
  }
}

/// `call()` must throw a `blockfit::error` with this status, whose message has all the parts.
template <class Call>
void expect_refusal(Call call, cudaError_t status, std::initializer_list<std::string> parts) {
  try {
    call();
  } catch (const blockfit::error& refusal) {
    INFO(std::string{refusal.what()});
    CHECK(refusal.status() == status);
    return expect_words(refusal.what(), parts);
  }
  FAIL_CHECK("nothing was refused; expected: ", *parts.begin());
}

/// Replaces every `from`, of which there must be one.
inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  expect_words(text, {from});
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace test
