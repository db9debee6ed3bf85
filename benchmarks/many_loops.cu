// A program of 100 lambda loops behind one launcher, as in a hydrodynamics code: nine in ten touch
// only a border. It prints the milliseconds from its first launch, and a checksum. many_loops.py
// compares the ways to run it.
// usage: many_loops raw|blockfit
#include <blockfit/autotune.hpp>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>

#include "../examples/support.hpp"
#include "suite/timing.hpp"

namespace bench {

constexpr int side = 2048;
constexpr int cells = side * side;
bool is_raw = false;

template <int BLOCK_SIZE, class Body>
__global__ void __launch_bounds__(BLOCK_SIZE) each(int n, Body body) {
  const auto i = static_cast<int>(blockIdx.x * BLOCK_SIZE + threadIdx.x);
  if (i < n) body(i);
}

template <class Body>
void parallel_for(int number, int n, Body body) {
  if (is_raw) return each<256><<<static_cast<unsigned>((n + 255) / 256), 256>>>(n, body);
  static const auto loop =
      blockfit::make_kernel(blockfit::block_sizes<32, 64, 128, 256, 512, 1024>, [](auto block) {
        return each<block, Body>;
      }).named("loop." + std::to_string(number));
  loop.launch(blockfit::elements(n), nullptr, n, body);
}

template <int NUMBER>
void run_loop(const double* from, double* to) {
  if (NUMBER % 10 != 0) {
    parallel_for(NUMBER, side,
                 [=] __device__(int i) { to[i * side] = from[i * side + 1] + NUMBER; });
    return;
  }
  parallel_for(NUMBER, cells - 2 * side, [=] __device__(int i) {
    const double* centre = from + side + i;
    to[side + i] = 0.2 * (centre[-side] + centre[-1] + centre[0] + centre[1] + centre[side]);
  });
}

template <int... NUMBER>
void run_step(double* a, double* b, std::integer_sequence<int, NUMBER...>) {
  (run_loop<NUMBER>(NUMBER / 10 % 2 == 0 ? a : b, NUMBER / 10 % 2 == 0 ? b : a), ...);
  example::check(cudaDeviceSynchronize());  // such codes read the next time step back
}

}  // namespace bench

int main(int count, char** words) {
  bench::is_raw = count > 1 && std::strcmp(words[1], "raw") == 0;
  return example::run_on_gpu([] {
    const example::device_array<double> a{bench::cells};
    const example::device_array<double> b{bench::cells};
    const double ns = bench::wall_ns([&] {
      for (int step = 0; step < 200; ++step)
        bench::run_step(a.data(), b.data(), std::make_integer_sequence<int, 100>{});
    });
    const std::vector<double> mesh = a.read();
    std::printf("%.3f %.17g\n", ns / 1e6, std::accumulate(mesh.begin(), mesh.end(), 0.0));
  });
}
