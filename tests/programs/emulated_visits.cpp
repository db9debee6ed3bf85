// Plays the one kernel of equivalence_test.cu on the stand-in runtime.
#include <algorithm>

#include "../stand_in/machine.hpp"

namespace {

struct emulator : stand_in::machine {
  std::function<double()> submit(const stand_in::launch& started, void** arguments) override {
    int* counts = *static_cast<int**>(arguments[0]);
    const int covered = std::min(*static_cast<int*>(arguments[1]),
                                 static_cast<int>(started.grid.x) * started.threads);
    return [=] {
      std::for_each_n(counts, covered, [](int& count) { ++count; });
      return 1e3 * started.threads;
    };
  }
};

[[maybe_unused]] const auto* const installed =
    new emulator;  // never freed, since tuners save at exit

}  // namespace
