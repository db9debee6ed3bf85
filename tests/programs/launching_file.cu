// Launches as often as its first argument says, prints the blocks that another file plans for, and
// launches as often as its second argument says.
#include <cstdlib>

#include "../../examples/support.hpp"
#include "header_table.cuh"

int main(int count, char** words) {
  return example::run_on_gpu([&] {
    constexpr std::int64_t n = 1 << 20;
    const example::device_array<int> scratch{n};
    for (int word = 1; word < count; ++word) {
      if (word == 2) std::printf("%zu\n", blocks_planned_in_another_file(n));
      for (long left = std::strtol(words[word], nullptr, 10); left > 0; --left)
        summing.launch(blockfit::elements(n), nullptr, scratch.data());
    }
  });
}
