#pragma once

#include <blockfit/detail/explain/json.hpp>
#include <blockfit/detail/explain/svg.hpp>
#include <blockfit/formats.hpp>

namespace blockfit {

BLOCKFIT_BODY std::string to_json(const report& explained) {
  using detail::json_string;
  std::string out = detail::format(
      "{\n  \"format\": \"blockfit-report\",\n  \"version\": 1,\n  \"kernel\": {},\n  \"device\": "
      "{},\n"
      "  \"work\": {},\n  \"policy\": {},\n  \"parameter_bytes\": {},\n  \"advice\": {},\n  "
      "\"candidates\": [",
      {json_string(explained.kernel), detail::json_of(explained.device),
       json_string(explained.work), json_string(explained.policy), explained.parameter_bytes,
       json_string(explained.advice)});
  for (const report_row& row : explained.rows) {
    detail::append(out, &row == explained.rows.data() ? "\n    {}" : ",\n    {}",
                   {detail::json_of(row)});
  }
  return out + "\n  ]\n}\n";
}

BLOCKFIT_BODY std::string to_svg(const report& explained) {
  return detail::svg_chart{explained}.draw();
}

}  // namespace blockfit
