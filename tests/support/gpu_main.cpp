#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "../../examples/support.hpp"

int main(int count, char** words) {
  int status = 0;
  const int skipped = example::run_on_gpu([&] { status = doctest::Context{count, words}.run(); });
  return skipped != 0 ? skipped : status;
}
