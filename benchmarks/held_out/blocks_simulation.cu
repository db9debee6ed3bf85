#include "block_kernels.cuh"

namespace bench {
using namespace blockfit;

/// Tetrahedral cells. Each array holds one plane of `cells` values after another.
struct gas_mesh {
  const double* conserved;  ///< density, three momenta and energy
  const int* adjacent;      ///< the cell across each of four faces, or -1 at a wall
  const double* normals;    ///< three for each face; their length is its area
  int cells;
};

struct gas_state {
  double conserved[5];
  double pressure;
  double sound_speed;
};

__device__ inline gas_state gas_in_cell(const gas_mesh& mesh, int cell) {
  gas_state gas{};
  double* q = gas.conserved;
  for (int k = 0; k < 5; ++k) q[k] = mesh.conserved[k * mesh.cells + cell];
  gas.pressure = 0.4 * (q[4] - 0.5 * (q[1] * q[1] + q[2] * q[2] + q[3] * q[3]) / q[0]);
  gas.sound_speed = sqrt(1.4 * gas.pressure / q[0]);
  return gas;
}

/// Returns the velocity along `normal`.
__device__ inline double gas_flux(const gas_state& gas, const double* normal, double* flux) {
  const double* q = gas.conserved;
  const double speed = (q[1] * normal[0] + q[2] * normal[1] + q[3] * normal[2]) / q[0];
  for (int k = 0; k < 5; ++k) flux[k] = q[k] * speed;
  for (int k = 0; k < 3; ++k) flux[k + 1] += gas.pressure * normal[k];
  flux[4] += gas.pressure * speed;
  return speed;
}

/// Writes the sum of the HLL fluxes that leave the cell.
template <class Result>
__device__ void gas_residual(const gas_mesh& mesh, int cell, Result* out) {
  const gas_state inside = gas_in_cell(mesh, cell);
  double total[5] = {};
#pragma unroll
  for (int face = 0; face < 4; ++face) {
    double normal[3];
    for (int k = 0; k < 3; ++k) normal[k] = mesh.normals[(face * 3 + k) * mesh.cells + cell];
    const int other = mesh.adjacent[face * mesh.cells + cell];
    if (other < 0) {
      for (int k = 0; k < 3; ++k) total[k + 1] += inside.pressure * normal[k];
      continue;
    }
    const gas_state outside = gas_in_cell(mesh, other);
    const double area = sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
    double left[5];
    double right[5];
    const double left_speed = gas_flux(inside, normal, left);
    const double right_speed = gas_flux(outside, normal, right);
    const double slow = fmin(0.0, fmin(left_speed - area * inside.sound_speed,
                                       right_speed - area * outside.sound_speed));
    const double fast = fmax(0.0, fmax(left_speed + area * inside.sound_speed,
                                       right_speed + area * outside.sound_speed));
    const double weight = 1 / (fast - slow);
    for (int k = 0; k < 5; ++k) {
      const double jump = outside.conserved[k] - inside.conserved[k];
      total[k] += weight * (fast * left[k] - slow * right[k] + slow * fast * jump);
    }
  }
  for (int k = 0; k < 5; ++k) out[k * mesh.cells + cell] = static_cast<Result>(total[k]);
}

template <int BLOCK_SIZE>
__global__ void euler_fluxes(gas_mesh mesh, float* residuals) {
  const auto cell = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (cell < mesh.cells) gas_residual(mesh, cell, residuals);
}

void set_up_euler_fluxes(problem& p, size s) {
  const double* conserved = p.input<double>(5 * s.x, [=] __device__(index_t i) {
    const double least = i < s.x ? 1 : i < 4 * s.x ? -0.5 : 3;
    return least + unit_hash(i);
  });
  // As after a renumbering, adjacent cells have close numbers. One face in 32 is a wall.
  const int* adjacent = p.input<int>(4 * s.x, [=] __device__(index_t i) {
    const unsigned bits = hash(i + 5 * s.x);
    return bits % 32 == 0 ? -1 : static_cast<int>((i + s.x - 128 + bits / 32 % 256) % s.x);
  });
  const double* normals = p.input<double>(12 * s.x, [=] __device__(index_t i) {
    return (hash(i) % 2 == 0 ? 1 : -1) * (0.1 + unit_hash(i + 9 * s.x));
  });
  const gas_mesh mesh{conserved, adjacent, normals, static_cast<int>(s.x)};
  auto* residuals = p.output<float>(5 * s.x);
  p.expect_from(s.x, [=] __device__(index_t cell, double* want) {
    gas_residual(mesh, static_cast<int>(cell), want);
  });
  p.per_item = {12 + 4 * 110, 40 + 16 + 96 + 20};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return euler_fluxes<block>; });
  p.launches(kernel, elements(s.x), mesh, residuals);
}

constexpr int nuclide_count = 60;
constexpr int material_count = 8;
constexpr int reaction_count = 5;

struct nuclide_point {
  double energy;
  double reactions[reaction_count];
};

struct nuclide_library {
  const nuclide_point* points;  ///< for each nuclide, in order of energy
  const double* densities;      ///< of each nuclide in each material
  int points_per_nuclide;
};

/// Material 0 is the fuel, and the others hold from 4 to 16 nuclides.
__device__ inline int nuclides_in(int material) { return material == 0 ? 32 : 2 + 2 * material; }

template <class Result>
__device__ void material_cross_sections(const nuclide_library& library, int material, double energy,
                                        Result* out) {
  double totals[reaction_count] = {};
  for (int k = 0; k < nuclides_in(material); ++k) {
    const int nuclide = (material * 11 + k * 7) % nuclide_count;
    const nuclide_point* points = library.points + nuclide * library.points_per_nuclide;
    int low = 0;
    for (int high = library.points_per_nuclide - 1; high - low > 1;) {
      const int middle = (low + high) / 2;
      if (points[middle].energy > energy) {
        high = middle;
      } else {
        low = middle;
      }
    }
    const nuclide_point below = points[low];
    const nuclide_point above = points[low + 1];
    const double share = (energy - below.energy) / (above.energy - below.energy);
    const double density = library.densities[material * nuclide_count + nuclide];
    for (int r = 0; r < reaction_count; ++r)
      totals[r] +=
          density * (below.reactions[r] + share * (above.reactions[r] - below.reactions[r]));
  }
  for (int r = 0; r < reaction_count; ++r) out[r] = static_cast<Result>(totals[r]);
}

template <int BLOCK_SIZE>
__global__ void neutron_cross_sections(nuclide_library library, const unsigned* materials,
                                       const float* energies, float* out, index_t n) {
  const index_t i = global_index();
  if (i >= n) return;
  material_cross_sections(library, static_cast<int>(materials[i]), energies[i],
                          out + i * reaction_count);
}

/// Neutrons, then points for each nuclide.
void set_up_neutron_cross_sections(problem& p, size s) {
  const auto* points = p.input<nuclide_point>(nuclide_count * s.y, [=] __device__(index_t i) {
    nuclide_point point{};
    point.energy =
        (static_cast<double>(i % s.y) - 0.9 * unit_hash(i)) / static_cast<double>(s.y - 2);
    for (int r = 0; r < reaction_count; ++r) point.reactions[r] = unit_hash(i * 8 + r);
    return point;
  });
  const double* densities = p.input<double>(material_count * nuclide_count,
                                            [] __device__(index_t i) { return unit_hash(i + 1); });
  const nuclide_library library{points, densities, static_cast<int>(s.y)};
  const unsigned* materials = p.random_integers(s.x, material_count);
  const float* energies = p.random_floats(s.x);
  auto* out = p.output<float>(s.x * reaction_count);
  p.expect_from(s.x, [=] __device__(index_t i, double* want) {
    material_cross_sections(library, static_cast<int>(materials[i]), energies[i],
                            want + i * reaction_count);
  });
  constexpr double mean_nuclides = 12.75;
  const double touched = 2 * mean_nuclides * share_touched(nuclide_count * s.y, s.x * 25);
  p.per_item = {mean_nuclides * (3 * std::log2(static_cast<double>(s.y)) + 28),
                28 + touched * sizeof(nuclide_point)};
  const auto kernel =
      make_kernel(all_blocks, [](auto block) { return neutron_cross_sections<block>; });
  p.launches(kernel, elements(s.x), library, materials, energies, out, s.x);
}

struct american_put {
  float spot;
  float strike;
  float years;
  float volatility;
};

/// One step of a Cox-Ross-Rubinstein tree. The weights include the discount.
struct tree_step {
  double log_up;
  double up_weight;
  double down_weight;
};

__device__ inline tree_step tree_step_of(american_put put, int steps) {
  const double years = double{put.years} / steps;
  const double log_up = put.volatility * sqrt(years);
  const double growth = exp(0.03 * years);
  const double up = exp(log_up);
  const double chance = (growth - 1 / up) / (up - 1 / up);
  return {log_up, chance / growth, (1 - chance) / growth};
}

/// A block prices one option, and keeps two levels of its tree in shared memory.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    binomial_tree(const american_put* puts, float* prices, int steps) {
  auto* later = dynamic_shared<float>();
  float* earlier = later + steps + 1;
  const american_put put = puts[blockIdx.x];
  const tree_step step = tree_step_of(put, steps);
  const auto log_up = static_cast<float>(step.log_up);
  const auto up_weight = static_cast<float>(step.up_weight);
  const auto down_weight = static_cast<float>(step.down_weight);
  const auto exercised = [&](int level, int node) {
    return put.strike - put.spot * __expf(log_up * static_cast<float>(2 * node - level));
  };
  const auto first = static_cast<int>(threadIdx.x);
  for (int node = first; node <= steps; node += BLOCK_SIZE)
    later[node] = fmaxf(exercised(steps, node), 0);
  for (int level = steps - 1; level >= 0; --level) {
    __syncthreads();
    for (int node = first; node <= level; node += BLOCK_SIZE) {
      earlier[node] =
          fmaxf(exercised(level, node), up_weight * later[node + 1] + down_weight * later[node]);
    }
    float* finished = earlier;
    earlier = later;
    later = finished;
  }
  if (first == 0) prices[blockIdx.x] = later[0];
}

/// Options, then steps.
void set_up_binomial_tree(problem& p, size s) {
  const auto steps = static_cast<int>(s.y);
  const auto* puts = p.input<american_put>(s.x, [] __device__(index_t i) {
    return american_put{20 + 20 * unit_hash(4 * i), 20 + 20 * unit_hash(4 * i + 1),
                        0.25F + 2 * unit_hash(4 * i + 2), 0.1F + 0.4F * unit_hash(4 * i + 3)};
  });
  auto* levels = p.input<double>(s.x * (s.y + 1), [] __device__(index_t) { return 0.0; });
  auto* prices = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    const american_put put = puts[i];
    const tree_step step = tree_step_of(put, steps);
    double* worth = levels + i;
    for (int level = steps; level >= 0; --level) {
      for (int node = 0; node <= level; ++node) {
        const double kept = level == steps ? 0
                                           : step.up_weight * worth[(node + 1) * s.x] +
                                                 step.down_weight * worth[node * s.x];
        worth[node * s.x] =
            fmax(kept, put.strike - put.spot * exp(step.log_up * (2 * node - level)));
      }
    }
    return worth[0];
  });
  p.tolerance = 1e-3;
  // An item is a leaf, and there are half as many nodes for each leaf as steps.
  p.per_item = {8 * (steps / 2.0 + 1), 20.0 / (steps + 1)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return binomial_tree<block>; });
  p.launches(kernel, rows(s.x, s.y + 1).dynamic_shared(2 * (s.y + 1) * 4), puts, prices, steps);
}

benchmarks held_out_simulation() {
  return {{"euler_fluxes", set_up_euler_fluxes, {{9001}, {97'000}, {600'000}, {4'500'000}}},
          {"neutron_cross_sections",
           set_up_neutron_cross_sections,
           {{5003, 1000}, {100'000, 11'000}, {1'500'000, 2000}, {1'000'000, 80'000}}},
          {"binomial_tree",
           set_up_binomial_tree,
           {{45, 250}, {120, 1000}, {2000, 512}, {20'000, 200}, {250'000, 50}}}};
}

}  // namespace bench
