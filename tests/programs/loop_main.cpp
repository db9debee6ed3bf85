// Runs each library of loop.cu for as many steps as its argument says.
#include <cstdlib>

namespace solver {
void run(int steps);
}
namespace imaging {
void run(int steps);
}

int main(int, char** words) {
  solver::run(static_cast<int>(std::strtol(words[1], nullptr, 10)));
  imaging::run(static_cast<int>(std::strtol(words[2], nullptr, 10)));
}
