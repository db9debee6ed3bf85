// Uses a kernel of kernels.cu. The launches only have to link, so they wait for an argument.
#include <blockfit/kernel.hpp>
#include <cstdio>

blockfit::kernel_handle<int*> shared_kernel();

int main(int count, char**) try {
  const auto kernel = shared_kernel();
  if (count > 1) kernel.plan(blockfit::elements(0)).launch(nullptr, nullptr);
  if (count > 1) kernel.launch(blockfit::elements(0), nullptr, nullptr);
  std::puts(kernel.name().c_str());
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
