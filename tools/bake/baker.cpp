#include "baker.hpp"

#include "baking.hpp"
#include "files.hpp"
#include "plain_header.hpp"
#include "plot.hpp"
#include "table_header.hpp"

namespace bake {

outcome bake_files(const request& asked) {
  detail::record_set read;
  for (const std::string& path : asked.files) read_file(path, asked.allows_untuned, read);
  record_list all;
  read.for_each([&](const detail::record_set::line& each) {
    if (!asked.is_for_search || each.facts->tag.empty()) all.push_back(each.facts.get());
  });
  omissions omitted;
  selection chosen = select_records(all, asked, omitted);
  const std::vector<baked_kernel> kernels = bake_kernels(chosen, asked, omitted);
  outcome baked{asked.is_plain ? plain_header(kernels, asked) : table_header(kernels),
                asked.plot.empty() ? "" : plot{kernels}.text(),
                summary_of(kernels, chosen, omitted, asked),
                {},
                chosen.start.value_or(0)};
  for (const baked_kernel& kernel : kernels) {
    for (const baked_member& member : kernel.members) {
      for (const kept_candidate& each : member.kept)
        baked.kept[member_of(member.newest())].insert(each.values);
    }
  }
  return baked;
}

}  // namespace bake
