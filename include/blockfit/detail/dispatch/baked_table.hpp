#pragma once

#include <blockfit/detail/dispatch/kernel_name.hpp>
#include <blockfit/detail/space/baked_source.hpp>
#include <blockfit/detail/space/name_match.hpp>
#include <cstring>
#include <string>

// Matches a kernel to one of a baked header's tables. Fewer template arguments vary in a baked
// build, so a table's derived name may differ from the one that it was tuned under.
namespace blockfit::detail {

/// "k<_, float>" from "k<_, float>(float*)". Text that is cut earlier is returned whole.
BLOCKFIT_COLD inline std::string without_parameters(const std::string& signature) {
  constexpr char unnamed[] = "(anonymous namespace)";
  const char* at = signature.c_str();
  while (*(at += std::strcspn(at, "<(")) == '(' &&
         std::strncmp(at, unnamed, sizeof unnamed - 1) == 0)
    ++at;
  while (*at == '<' || *at == ',') at = end_of_argument(at + 1);
  return text_between(signature.c_str(), *at == '>' ? at + 1 : at);
}

/// A stored signature as `merge_signatures` takes it: one that was cut ends in a bare "...".
BLOCKFIT_COLD inline std::string as_pattern(std::string signature) {
  const std::size_t dots = signature.find_last_not_of("0123456789abcdef");
  if (dots == std::string::npos || signature[dots] != '.') return signature;
  return signature.erase(signature.find_last_of("<>,") + 1) += "...";
}

/// How many of the arguments in the brackets of a stored name are not among `own`, which is
/// ", float, true,". Sets `is_other_lambda` if one of those is a lambda.
BLOCKFIT_COLD inline int missing_arguments(std::string whole, const std::string& own,
                                           bool& is_other_lambda) {
  const std::string list = ", " + take_brackets(whole);
  int missing = 0;
  for (const char* at = list.c_str(); list.size() > 2 && *at == ',';) {
    const char* first = at;
    at = end_of_argument(at + 1);
    const std::string argument = text_between(first, at) += ',';
    if (own.find(argument) != std::string::npos) continue;
    ++missing;
    is_other_lambda = is_other_lambda || argument[std::strcspn(argument.c_str(), "#<")] == '#';
  }
  return missing;
}

/// Scores how well the row matches; 0 if it is another table's. Each kind of evidence outweighs all
/// the later ones together.
BLOCKFIT_COLD inline int evidence_for(const baked_name& row, const std::string& given,
                                      const table_name& own) {
  if (*row.given != '\0' && given != row.given) return 0;
  const std::string own_template = without_parameters(own.signature);
  const std::size_t opening = smaller(own_template.find('<'), own_template.size());
  const std::string own_arguments =
      format(", {}, {},", {own.cases, short_arguments(own_template.c_str() + opening +
                                                      (opening < own_template.size() ? 1 : 0))});
  bool is_other_lambda = false;
  const int missing = missing_arguments(row.whole, own_arguments, is_other_lambda);

  std::string pattern = as_pattern(row.signature);
  std::string template_pattern = without_parameters(pattern);
  const bool has_given = *row.given != '\0';
  const bool has_name = own.whole == row.whole;
  const bool has_template = !pattern.empty() && !is_other_lambda &&
                            merge_signatures(template_pattern, own_template.c_str());
  if (!has_given && !has_name && !has_template) return 0;
  int evidence = 0;
  for (const bool fact : {has_given, has_name, has_template,
                          has_template && merge_signatures(pattern, own.signature.c_str())})
    evidence = 2 * evidence + (fact ? 1 : 0);
  constexpr int most_missing = 255;
  return evidence * (most_missing + 1) - smaller(missing, most_missing);
}

constexpr int no_baked_table = -1;

/// The kernel's row of `tables`; `no_baked_table` if none matches, or several match equally.
BLOCKFIT_COLD inline int find_baked_table(const kernel_state& kernel, row_list<baked_name> tables,
                                          int member) {
  table_name own;
  int found = no_baked_table;
  int any = no_baked_table;
  int most = 0;
  for (const baked_name& row : tables) {
    if (row.member != member) continue;
    const auto place = static_cast<int>(&row - tables.begin());
    if (*row.whole == '\0' && *row.given == '\0' && *row.signature == '\0') {
      any = place;
      continue;
    }
    if (own.whole.empty()) own = name_table(kernel);  // slow, and most headers need no name
    const int evidence = evidence_for(row, kernel.given_name, own);
    if (evidence >= most) found = evidence > most ? place : no_baked_table;
    most = larger(most, evidence);
  }
  return most != 0 ? found : any;
}

}  // namespace blockfit::detail
