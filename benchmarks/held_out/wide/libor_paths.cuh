#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

constexpr int libor_rates = 40;
constexpr int libor_steps = 16;

/// Quarterly forward rates, driven by one factor.
struct libor_market {
  const float* initial_rates;
  const float* volatilities;  ///< by the quarters left until a rate is fixed
  const float* shocks;        ///< for each step and path, with a variance of 1
  index_t paths;
};

/// Evolves one path's rates, which lie STRIDE apart, and returns the discounted value of a payer
/// swaption on those that are left.
template <int UNROLL, int STRIDE, class Real>
__device__ Real swaption_on_path(const libor_market& market, index_t path, Real* rates) {
  constexpr Real quarter = 0.25;
#pragma unroll UNROLL
  for (int i = 0; i < libor_rates; ++i) rates[i * STRIDE] = market.initial_rates[i];
#pragma unroll 1
  for (int step = 0; step < libor_steps; ++step) {
    const Real shock = market.shocks[step * market.paths + path] / 2;
    Real drift = 0;
#pragma unroll UNROLL
    for (int i = 1; i < libor_rates; ++i) {
      if (i <= step) continue;
      const Real volatility = market.volatilities[i - step - 1];
      const Real accrued = quarter * rates[i * STRIDE];
      drift += volatility * accrued / (1 + accrued);
      rates[i * STRIDE] *= exp(volatility * (quarter * (drift - volatility / 2) + shock));
    }
  }
  Real discount = 1;
  Real swap = 0;
#pragma unroll UNROLL
  for (int i = 0; i < libor_rates; ++i) {
    discount /= 1 + quarter * rates[i * STRIDE];
    if (i >= libor_steps) swap += discount * quarter * (rates[i * STRIDE] - 0.045F);
  }
  return swap > 0 ? 100 * swap : 0;
}

/// A thread's own rates stay in registers only when the loops over them are unrolled in full.
template <int BLOCK_SIZE, int UNROLL, int IN_SHARED, int MIN_THREADS>
__global__ void __launch_bounds__(BLOCK_SIZE, MIN_THREADS / BLOCK_SIZE)
    libor_paths(libor_market market, float* payoffs) {
  const index_t path = global_index();
  if (path >= market.paths) return;
  if constexpr (IN_SHARED) {
    payoffs[path] =
        swaption_on_path<UNROLL, BLOCK_SIZE>(market, path, dynamic_shared<float>() + threadIdx.x);
  } else {
    float rates[libor_rates];
    payoffs[path] = swaption_on_path<UNROLL, 1>(market, path, rates);
  }
}

inline void set_up_libor_paths(problem& p, size s) {
  const float* initial_rates = p.input<float>(
      libor_rates, [] __device__(index_t i) { return 0.04F + 0.0003F * static_cast<float>(i); });
  const float* volatilities = p.input<float>(
      libor_rates, [] __device__(index_t i) { return 0.22F - 0.002F * static_cast<float>(i); });
  const libor_market market{initial_rates, volatilities, p.signed_floats(s.x * libor_steps, 1.732F),
                            s.x};
  auto* payoffs = p.output<float>(s.x);
  p.expect([=] __device__(index_t path) {
    double rates[libor_rates];
    return swaption_on_path<1, 1>(market, path, rates);
  });
  p.tolerance = 1e-3;
  constexpr double updates = libor_steps * (libor_rates - (libor_steps + 1) / 2.0);
  p.per_item = {12 * updates + 5 * libor_rates, 4 * libor_steps + 4};
  const auto kernel =
      make_kernel(blocks<64, 128, 256, 512>(), axis<1, 4, libor_rates>("unroll"),
                  axis<0, 1>("in_shared"), axis<1536, 1024, 512>("min_threads"),
                  [](auto block, auto unroll, auto in_shared, auto min_threads) {
                    // No SM has the shared memory for that many threads' rates.
                    if constexpr (in_shared == 1 && min_threads == 1536) {
                      return skip;
                    } else {
                      return candidate(libor_paths<block, unroll, in_shared, min_threads>,
                                       dynamic_bytes(in_shared * block * libor_rates * 4));
                    }
                  });
  p.launches(kernel, elements(s.x), market, payoffs);
}

static const auto libor_paths_entry =
    add_kernel("libor_paths", set_up_libor_paths, {{10'007}, {96'000}, {500'000}, {3'000'000}});

}  // namespace bench::wide
