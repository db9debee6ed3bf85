#pragma once

#include <cstddef>
#include <cstdint>

// Compares the names of a family's cases at compile time. nvcc's front end, GCC and Clang spell
// types differently, yet the host compiler must not select a kernel that the front end has left
// out.
namespace blockfit::detail {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

constexpr bool is_in_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         is_digit(letter) || static_cast<unsigned char>(letter) >= 0x80;
}

/// Moves past `start`, if the text begins with it.
constexpr bool skip_text(const char*& text, const char* start) {
  std::size_t length = 0;
  for (; start[length] != '\0'; ++length) {
    if (text[length] != start[length]) return false;
  }
  text += length;
  return true;
}

/// Reads an integer, and moves past its suffix. A negative value wraps.
constexpr std::uint64_t read_integer(const char*& text) {
  const bool is_negative = skip_text(text, "-");
  std::uint64_t number = 0;
  for (; is_digit(*text); ++text) number = 10 * number + static_cast<std::uint64_t>(*text - '0');
  while (is_in_word(*text)) ++text;
  return is_negative ? 0 - number : number;
}

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t number) {
  hash = (hash + number + 1) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

/// A name or a number, and the punctuation that follows it.
struct name_token {
  std::uint64_t word = 0;    ///< a hash; 0 if there is only punctuation
  std::uint64_t scopes = 0;  ///< one bit for each namespace or class before the name
  char mark = '\0';          ///< '\0' at the end of the case

  constexpr std::uint64_t added_to(std::uint64_t hash) const {
    return mixed(mixed(mixed(hash, word), scopes), static_cast<unsigned char>(mark));
  }
};

/// Reads one case. "long unsigned int" is "unsigned long", "4UL" is "4", and a namespace without a
/// name is left out.
struct name_reader {
  constexpr name_token next() {
    name_token token;
    while (true) {
      if (*at == ' ' || *at == ']') {
        ++at;
      } else if (*at == '-' || is_digit(*at)) {
        token.word = mixed(0, read_integer(at));
      } else if (is_in_word(*at)) {
        token.word = (token.word | 1) + 2 * read_word();
      } else if (*at == ':') {
        if (token.word != 0) token.scopes |= std::uint64_t{1} << (token.word >> 58);
        token.word = 0;
        ++at;
      } else if (*at == '\0' || (*at == ',' && depth == 0)) {
        return token;
      } else if (!skip_text(at, "{anonymous}::") && !skip_text(at, "<unnamed>::") &&
                 !skip_text(at, "(anonymous namespace)::")) {
        token.mark = *at++;
        if (token.mark == '<' || token.mark == '(') ++depth;
        if (token.mark == '>' || token.mark == ')') --depth;
        return token;
      }
    }
  }

  /// Hashes the next word. Returns 0 for a word that only some compilers print.
  constexpr std::uint64_t read_word() {
    if (*at == '_' && skip_text(at, "__cxx11::")) return 0;
    if (*at == '_' && skip_text(at, "_GLOBAL__N_")) {
      while (is_in_word(*at)) ++at;
      skip_text(at, "::");
      return 0;
    }
    if (*at == 's' && skip_text(at, "signed ") && *at == 'c') return 1;
    const char* first = at;
    std::uint64_t hash = 0;
    for (; is_in_word(*at); ++at) hash = hash * 131 + static_cast<unsigned char>(*at);
    return at - first == 3 && skip_text(first, "int") ? 0 : mixed(1, hash);
  }

  const char* at;
  int depth = 0;
};

struct case_name {
  const char* text = "";      ///< empty for a declared number
  std::uint64_t outer = 0;    ///< a hash of the name before any arguments, without its scopes
  std::uint64_t whole = 0;    ///< a hash of the whole name
  bool is_shortened = false;  ///< as in "collective~3fa1"
};

/// Reads to the end of the case, or at least as far as a tuning file stores it unshortened.
constexpr case_name read_case(const char*& text) {
  constexpr int most_tokens = 64;
  name_reader reader{text};
  name_token token = reader.next();
  case_name name{text, token.word, token.added_to(0), false};
  for (int count = 1; token.mark != '\0' && count < most_tokens; ++count) {
    name.is_shortened = name.is_shortened || token.mark == '~';
    token = reader.next();
    name.whole = token.added_to(name.whole);
  }
  text = reader.at;
  return name;
}

constexpr case_name number_case(std::int64_t number) {
  const name_token token{mixed(0, static_cast<std::uint64_t>(number))};
  return {"", token.word, token.added_to(0), false};
}

/// Whether the words that a shortened name has kept are in `declared`, in that order.
constexpr bool has_kept_words(const char* stored, const char* declared) {
  while (true) {
    while (*stored == ':' || *stored == ' ') ++stored;
    std::size_t length = 0;
    while (is_in_word(stored[length])) ++length;
    if (length == 0 || stored[length] == '#') return true;  // a lambda has no name to look for
    for (std::size_t same = 0; same < length;) {
      if (declared[same] == '\0') return false;
      if (declared[same] == stored[same]) {
        ++same;
      } else {
        ++declared;
        same = 0;
      }
    }
    stored += length;
    declared += length;
  }
}

/// Whether two tokens may be spellings of the same thing. Either may have more scopes, or end an
/// argument list that the other continues.
constexpr bool may_agree(const name_token& one, const name_token& other) {
  if ((one.word == 0 && one.mark == '>') || (other.word == 0 && other.mark == '>')) return true;
  const std::uint64_t shared = one.scopes & other.scopes;
  const auto ends_argument = [](char mark) { return mark == '>' || mark == ','; };
  return one.word == other.word && (shared == one.scopes || shared == other.scopes) &&
         (one.mark == other.mark || (ends_argument(one.mark) && ends_argument(other.mark)));
}

/// Whether two names may denote the same case. A host compiler may omit default arguments and
/// inline namespaces, but nvcc's front end prints both.
constexpr bool resembles(const case_name& stored, const case_name& declared) {
  if (stored.whole == declared.whole) return true;
  if (stored.is_shortened)
    return *declared.text != '\0' && has_kept_words(stored.text, declared.text);
  if (stored.outer != declared.outer) return false;
  name_reader left{stored.text};
  name_reader right{declared.text};
  while (true) {
    const name_token one = left.next();
    const name_token other = right.next();
    if (!may_agree(one, other)) return false;
    if (one.mark == '\0' || other.mark == '\0') return one.mark == other.mark;
    while (left.depth != right.depth) {
      if ((left.depth > right.depth ? left : right).next().mark == '\0') return false;
    }
  }
}

}  // namespace blockfit::detail
