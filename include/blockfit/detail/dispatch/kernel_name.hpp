#pragma once

#include <blockfit/detail/dispatch/kernel_state.hpp>
#include <blockfit/detail/space/short_names.hpp>
#include <blockfit/detail/support/names.hpp>
#include <cstdlib>
#include <cstring>
#include <string>

// A table's name: its kernel template's, and in brackets whatever tells that template's tables
// apart.
namespace blockfit::detail {

/// "smooth<256>(float*, long)"; empty where neither the table nor a driver can tell.
BLOCKFIT_COLD inline std::string signature_of(const kernel_state& kernel,
                                              const candidate_spec& spec) {
  const char* symbol = spec.type_name;
  if (symbol == nullptr) symbol = kernel.cuda->symbol_of(spec.function);
  return signature_of(symbol != nullptr ? symbol : "");
}

struct table_name {
  std::string signature;  ///< "smooth<_, float>(float*, long)": `_` stands for all that varies
  std::string function;   ///< "smooth"
  std::string cases;      ///< "float, true" in a member of a family
  std::string whole;
};

/// The last candidate that differs from the first on this axis; null if none does.
inline const candidate_spec* varied_on(const candidate_table& table, std::size_t axis) {
  const candidate_spec* found = nullptr;
  const std::int64_t first = table.first().point_on(axis);
  for (const candidate_spec& spec : table.candidates()) {
    if (spec.is_compiled() && spec.point_on(axis) != first) found = &spec;
  }
  return found;
}

/// The template arguments that all the candidates share, but for the value of an axis that has only
/// one.
BLOCKFIT_COLD inline std::string shared_arguments(const candidate_table& table,
                                                  const std::string& signature, bool only_lambdas) {
  const char* opening = signature.c_str() + std::strcspn(signature.c_str(), "<");
  const auto is_number = [](const char* at, std::int64_t number) {
    char* end = nullptr;
    return std::strtoll(at + 1, &end, 10) == number && end != at + 1;
  };
  std::string list;
  for (const char* at = opening; *at == '<' || *at == ','; at = end_of_argument(at + 1)) {
    const std::string argument = text_between(at + 1, end_of_argument(at + 1));
    bool tells_apart = only_lambdas ? has_lambda(argument.c_str())
                                    : std::strspn(argument.c_str(), " _") != argument.size();
    for (std::size_t axis = 0; tells_apart && axis < table.axes().size(); ++axis) {
      const std::int64_t value = table.first().point_on(axis);
      if (!is_number(at, value) || varied_on(table, axis) != nullptr) continue;
      int count = 0;
      for (const char* each = opening; *each == '<' || *each == ',';
           each = end_of_argument(each + 1))
        count += is_number(each, value) ? 1 : 0;
      tells_apart = count > 1;
    }
    if (tells_apart) append_argument(list, short_arguments(argument.c_str()));
  }
  return list;
}

/// Demangling is slow, so one candidate stands for each axis.
BLOCKFIT_COLD inline table_name name_table(const kernel_state& kernel, bool with_cases = true) {
  const candidate_table& table = *kernel.table;
  table_name name;
  name.signature = signature_of(kernel, table.first());
  name.function = name.signature.empty() ? "(unnamed)" : template_name(name.signature);
  for (std::size_t axis = 0; axis < table.axes().size(); ++axis) {
    if (const candidate_spec* other = varied_on(table, axis))
      merge_signatures(name.signature, signature_of(kernel, *other).c_str());
  }
  name.cases = short_arguments(table.cases());
  std::string list = kernel.given_name;
  if (with_cases) append_argument(list, name.cases);
  if (kernel.given_name.empty())
    append_argument(list, shared_arguments(table, name.signature, !name.cases.empty()));
  name.whole = format(list.empty() ? "{}" : "{}[{}]", {name.function, list});
  return name;
}

BLOCKFIT_COLD inline std::string name_of(const kernel_state* kernel) {
  return kernel != nullptr ? name_table(*kernel).whole : "(unnamed)";
}

}  // namespace blockfit::detail
