#include "../suite/suite.cuh"
#include "block_sum.cuh"

// Steps of simulations, and work on images and point clouds.
namespace bench {
using namespace blockfit;

/// `box` gets the bits of the three largest coordinates, then the inverted bits of the three least.
/// No coordinate is negative, so their bits are in the order of their values.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    bounding_box(const float3* points, unsigned* box, index_t n) {
  float high[3] = {};
  float low[3] = {INFINITY, INFINITY, INFINITY};
  for (index_t i = global_index(); i < n; i += grid_threads()) {
    const float3 point = points[i];
    const float along[] = {point.x, point.y, point.z};
    for (int axis = 0; axis < 3; ++axis) {
      high[axis] = fmaxf(high[axis], along[axis]);
      low[axis] = fminf(low[axis], along[axis]);
    }
  }
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const float most = block_reduce<BLOCK_SIZE>(high[axis], maximum{});
    const float least = -block_reduce<BLOCK_SIZE>(-low[axis], maximum{}, -INFINITY);
    if (threadIdx.x == 0) {
      atomicMax(&box[axis], __float_as_uint(most));
      atomicMax(&box[3 + axis], ~__float_as_uint(least));
    }
  }
}

void set_up_bounding_box(problem& p, size s) {
  // Sums of two, so that few points are near the ends.
  const float* points = p.input<float>(
      s.x * 3, [] __device__(index_t i) { return 1 + unit_hash(2 * i) + unit_hash(2 * i + 1); });
  auto* box = p.accumulator<unsigned>(6);
  p.expect_from(s.x * 3, [=] __device__(index_t i, double* want) {
    const auto raise = [&](index_t place, double value) {
      if (value <= want[place]) return;
      atomicMax(reinterpret_cast<long long*>(&want[place]), __double_as_longlong(value));
    };
    raise(i % 3, __float_as_uint(points[i]));
    raise(3 + i % 3, ~__float_as_uint(points[i]));
  });
  p.per_item = {6, 12};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return bounding_box<block>; });
  p.launches(kernel, grid_stride(s.x), reinterpret_cast<const float3*>(points), box, s.x);
}

/// Pulls nine populations from the neighbours on a torus, and relaxes them. Population `k` has
/// plane `k`, and moves by `k % 3 - 1` and `k / 3 - 1`.
template <class Real>
__device__ void stream_and_collide(const float* __restrict__ in, Real* __restrict__ out, int x,
                                   int y, int width, int height) {
  const int columns[] = {x + 1 == width ? 0 : x + 1, x, x == 0 ? width - 1 : x - 1};
  const int lines[] = {y + 1 == height ? 0 : y + 1, y, y == 0 ? height - 1 : y - 1};
  constexpr Real steps[] = {-1, 0, 1};
  constexpr Real weights[] = {Real{1} / 6, Real{2} / 3, Real{1} / 6};
  Real populations[9];
  Real density = 0;
  Real u = 0;
  Real v = 0;
#pragma unroll
  for (int k = 0; k < 9; ++k) {
    populations[k] = in[(k * height + lines[k / 3]) * width + columns[k % 3]];
    density += populations[k];
    u += steps[k % 3] * populations[k];
    v += steps[k / 3] * populations[k];
  }
  u /= density;
  v /= density;
  const Real at_rest = 1 - Real{1.5} * (u * u + v * v);
#pragma unroll
  for (int k = 0; k < 9; ++k) {
    const Real along = steps[k % 3] * u + steps[k / 3] * v;
    const Real settled =
        weights[k % 3] * weights[k / 3] * density * (at_rest + along * (3 + Real{4.5} * along));
    out[(k * height + y) * width + x] = populations[k] + Real{1.25} * (settled - populations[k]);
  }
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    lattice_boltzmann(const float* in, float* out, int width, int height) {
  const auto x = static_cast<int>(global_index());
  if (x < width) stream_and_collide(in, out, x, static_cast<int>(blockIdx.y), width, height);
}

void set_up_lattice_boltzmann(problem& p, size s) {
  const auto width = static_cast<int>(s.x);
  const auto height = static_cast<int>(s.y);
  const float* in =
      p.input<float>(9 * s.x * s.y, [] __device__(index_t i) { return (1 + unit_hash(i)) / 9; });
  auto* out = p.output<float>(9 * s.x * s.y);
  p.expect_from(s.x * s.y, [=] __device__(index_t i, double* want) {
    stream_and_collide(in, want, static_cast<int>(i % width), static_cast<int>(i / width), width,
                       height);
  });
  p.per_item = {105, 72};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return lattice_boltzmann<block>; });
  p.launches(kernel, elements(s.x, s.y), in, out, width, height);
}

/// An image whose edge pixels repeat outside it.
struct clamped_image {
  const float* pixels;
  int width;
  int height;

  __device__ float at(int x, int y) const {
    return pixels[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
  }
};

clamped_image random_clamped_image(problem& p, size s) {
  return {p.random_floats(s.x * s.y), static_cast<int>(s.x), static_cast<int>(s.y)};
}

/// Over 5 × 5 pixels, which `near(dx, dy)` gives.
template <class Near>
__device__ float edge_keeping_mean(Near near) {
  const float centre = near(0, 0);
  float total = 0;
  float weights = 0;
#pragma unroll
  for (int k = 0; k < 25; ++k) {
    const int dx = k % 5 - 2;
    const int dy = k / 5 - 2;
    const float value = near(dx, dy);
    const float step = value - centre;
    const float weight = __expf(-0.2F * static_cast<float>(dx * dx + dy * dy) - 8 * step * step);
    total += weight * value;
    weights += weight;
  }
  return total / weights;
}

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) bilateral_filter(clamped_image in, float* out) {
  constexpr int high = BLOCK_SIZE / 16;
  __shared__ float tile[high + 4][16 + 4];
  const auto tx = static_cast<int>(threadIdx.x);
  const auto ty = static_cast<int>(threadIdx.y);
  const auto left = static_cast<int>(blockIdx.x * 16);
  const auto top = static_cast<int>(blockIdx.y * high);
  for (int y = ty; y < high + 4; y += high) {
    for (int x = tx; x < 16 + 4; x += 16) tile[y][x] = in.at(left + x - 2, top + y - 2);
  }
  __syncthreads();
  if (left + tx >= in.width || top + ty >= in.height) return;
  out[(top + ty) * in.width + left + tx] =
      edge_keeping_mean([&](int dx, int dy) { return tile[ty + 2 + dy][tx + 2 + dx]; });
}

void set_up_bilateral_filter(problem& p, size s) {
  const clamped_image in = random_clamped_image(p, s);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    const auto x = static_cast<int>(i % s.x);
    const auto y = static_cast<int>(i / s.x);
    return edge_keeping_mean([&](int dx, int dy) { return in.at(x + dx, y + dy); });
  });
  p.per_item = {25 * 8 + 1, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(bilateral_filter<block>, threads(16, block / 16));
  });
  p.launches(kernel, elements(s.x, s.y), in, out);
}

/// Bilinear, about the centre. Rounds explicitly, so that every compilation samples the same place.
__device__ inline float rotated_pixel(clamped_image in, float2 turn, int x, int y) {
  const int centre_x = in.width / 2;
  const int centre_y = in.height / 2;
  const auto dx = static_cast<float>(x - centre_x);
  const auto dy = static_cast<float>(y - centre_y);
  const float u = fmaf(turn.x, dx, fmaf(-turn.y, dy, static_cast<float>(centre_x)));
  const float v = fmaf(turn.y, dx, fmaf(turn.x, dy, static_cast<float>(centre_y)));
  const int left = __float2int_rd(u);
  const int top = __float2int_rd(v);
  const auto mix = [](float a, float b, float share) { return a + share * (b - a); };
  const float across = u - floorf(u);
  return mix(mix(in.at(left, top), in.at(left + 1, top), across),
             mix(in.at(left, top + 1), in.at(left + 1, top + 1), across), v - floorf(v));
}

template <int BLOCK_SIZE>
__global__ void rotate_image(clamped_image in, float2 turn, float* out) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < in.width && y < in.height) out[y * in.width + x] = rotated_pixel(in, turn, x, y);
}

void set_up_rotate_image(problem& p, size s) {
  const float2 turn{0.96F, 0.28F};  // a cosine and a sine
  const clamped_image in = random_clamped_image(p, s);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    return rotated_pixel(in, turn, static_cast<int>(i % s.x), static_cast<int>(i / s.x));
  });
  p.per_item = {21, 8};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(rotate_image<block>, threads(32, block / 32));
  });
  p.launches(kernel, elements(s.x, s.y), in, turn, out);
}

constexpr int listed_neighbours = 5 * 5 * 3 - 1;

/// Atoms in a periodic cube. Neighbour `k` of atom `i` is `neighbours[k * count + i]`.
struct atom_box {
  const float4* positions;
  const unsigned* neighbours;
  index_t count;
  float side;

  /// The force, then the energy. Rounds distances explicitly, so that the cut-off always agrees.
  __device__ float4 force_on(index_t i) const {
    const float inverse_side = 1 / side;
    const auto nearest = [&](float d) { return fmaf(-side, rintf(d * inverse_side), d); };
    const float4 at = positions[i];
    float4 total{};
    for (int k = 0; k < listed_neighbours; ++k) {
      const float4 other = positions[neighbours[k * count + i]];
      const float3 d{nearest(at.x - other.x), nearest(at.y - other.y), nearest(at.z - other.z)};
      const float squared = fmaf(d.x, d.x, fmaf(d.y, d.y, d.z * d.z));
      if (squared > 2.5F * 2.5F) continue;
      const float inverse2 = 1 / squared;
      const float inverse6 = inverse2 * inverse2 * inverse2;
      const float push = inverse2 * inverse6 * (48 * inverse6 - 24);
      total = {total.x + push * d.x, total.y + push * d.y, total.z + push * d.z,
               total.w + inverse6 * (2 * inverse6 - 2)};
    }
    return total;
  }
};

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) lennard_jones(atom_box atoms, float4* forces) {
  const index_t i = global_index();
  if (i < atoms.count) forces[i] = atoms.force_on(i);
}

/// `s.x` atoms along each edge, near the sites of a lattice.
void set_up_lennard_jones(problem& p, size s) {
  constexpr float spacing = 1.1F;
  const index_t edge = s.x;
  const index_t n = edge * edge * edge;
  const auto* positions = p.input<float4>(n, [=] __device__(index_t i) {
    const auto near_site = [&](index_t site, int axis) {
      return spacing * static_cast<float>(site % edge) + 0.15F * unit_hash(3 * i + axis);
    };
    return float4{near_site(i, 0), near_site(i / edge, 1), near_site(i / edge / edge, 2), 0};
  });
  const auto* neighbours = p.input<unsigned>(n * listed_neighbours, [=] __device__(index_t entry) {
    const index_t i = entry % n;
    const index_t k = entry / n + (entry / n < listed_neighbours / 2 ? 0 : 1);  // not itself
    const index_t x = (i + k % 5 - 2 + edge) % edge;
    const index_t y = (i / edge + k / 5 % 5 - 2 + edge) % edge;
    const index_t z = (i / edge / edge + k / 25 - 1 + edge) % edge;
    return static_cast<unsigned>((z * edge + y) * edge + x);
  });
  const atom_box atoms{positions, neighbours, n, spacing * static_cast<float>(edge)};
  auto* forces = p.output<float>(4 * n);
  p.expect_from(n, [=] __device__(index_t i, double* want) {
    const float4 force = atoms.force_on(i);
    const float parts[] = {force.x, force.y, force.z, force.w};
    for (int k = 0; k < 4; ++k) want[4 * i + k] = parts[k];
  });
  // 21 for each distance, and 17 for each of about 42 atoms within the cut-off.
  p.per_item = {21 * listed_neighbours + 17 * 42, 32 + 4 * listed_neighbours};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return lennard_jones<block>; });
  p.launches(kernel, elements(n), atoms, reinterpret_cast<float4*>(forces));
}

/// Shares a particle's charge among the four corners of its cell.
template <class Real>
__device__ void spread_charge(float2 at, Real charge, Real* nodes, int width) {
  const Real right = at.x - floorf(at.x);
  const Real down = at.y - floorf(at.y);
  Real* corner = nodes + static_cast<int>(at.y) * width + static_cast<int>(at.x);
  atomicAdd(corner, charge * (1 - down) * (1 - right));
  atomicAdd(corner + 1, charge * (1 - down) * right);
  atomicAdd(corner + width, charge * down * (1 - right));
  atomicAdd(corner + width + 1, charge * down * right);
}

template <int BLOCK_SIZE>
__global__ void deposit_charge(const float2* positions, const float* charges, float* nodes,
                               int width, index_t n) {
  for (index_t i = global_index(); i < n; i += grid_threads()) {
    spread_charge(positions[i], charges[i], nodes, width);
  }
}

/// `s.x` particles among `s.y` × `s.y` nodes. They were sorted by cell, and have drifted since.
void set_up_deposit_charge(problem& p, size s) {
  const auto width = static_cast<int>(s.y);
  const auto* positions = p.input<float2>(s.x, [=] __device__(index_t i) {
    const index_t cells = s.y - 9;
    const index_t cell = i * cells * cells / s.x;
    const index_t line = cell / cells;
    return float2{static_cast<float>(cell % cells) + 8 * unit_hash(2 * i),
                  static_cast<float>(line) + 8 * unit_hash(2 * i + 1)};
  });
  const float* charges = p.signed_floats(s.x);
  auto* nodes = p.accumulator<float>(s.y * s.y);
  p.expect_from(s.x, [=] __device__(index_t i, double* want) {
    spread_charge(positions[i], double{charges[i]}, want, width);
  });
  p.per_item = {16, 12 + 4 * static_cast<double>(s.y * s.y) / static_cast<double>(s.x)};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return deposit_charge<block>; });
  p.launches(kernel, grid_stride(s.x), positions, charges, nodes, width, s.x);
}

constexpr int newton_steps = 6;

/// Solves Kepler's equation in double precision, for each body's distance from its star.
template <int BLOCK_SIZE>
__global__ void kepler_orbits(const double* mean_anomalies, const double* eccentricities,
                              float* distances, index_t n) {
  const index_t i = global_index();
  if (i >= n) return;
  const double mean = mean_anomalies[i];
  const double e = eccentricities[i];
  double anomaly = mean + copysign(0.85 * e, mean);
  for (int step = 0; step < newton_steps; ++step) {
    double sine = 0;
    double cosine = 0;
    sincos(anomaly, &sine, &cosine);
    anomaly -= (anomaly - e * sine - mean) / (1 - e * cosine);
  }
  distances[i] = static_cast<float>(1 - e * cos(anomaly));
}

void set_up_kepler_orbits(problem& p, size s) {
  const auto* means =
      p.input<double>(s.x, [] __device__(index_t i) { return 6.28 * unit_hash(2 * i) - 3.14; });
  const auto* eccentricities =
      p.input<double>(s.x, [] __device__(index_t i) { return 0.8 * unit_hash(2 * i + 1); });
  auto* distances = p.output<float>(s.x);
  p.expect([=] __device__(index_t i) {
    double anomaly = 0;
    for (int halvings = 0; halvings < 30; ++halvings) {
      const bool is_low = anomaly - eccentricities[i] * sin(anomaly) < means[i];
      anomaly += ldexp(is_low ? 2.0 : -2.0, -halvings);
    }
    return 1 - eccentricities[i] * cos(anomaly);
  });
  p.per_item = {9 * newton_steps + 5, 20};
  const auto kernel = make_kernel(all_blocks, [](auto block) { return kepler_orbits<block>; });
  p.launches(kernel, elements(s.x), means, eccentricities, distances, s.x);
}

benchmarks science_and_imaging() {
  const std::vector<size> photos = {
      {224, 224}, {720, 576}, {1280, 1024}, {4000, 3000}, {7680, 4320}};
  return {{"bounding_box",
           set_up_bounding_box,
           {{35'000}, {120'000}, {1'500'000}, {7'000'000}, {28'000'000}}},
          {"lattice_boltzmann",
           set_up_lattice_boltzmann,
           {{128, 128}, {400, 200}, {1000, 400}, {2048, 1024}, {3000, 2000}}},
          {"bilateral_filter", set_up_bilateral_filter, photos},
          {"rotate_image", set_up_rotate_image, photos},
          {"lennard_jones", set_up_lennard_jones, {{14}, {32}, {60}, {100}}},
          {"deposit_charge",
           set_up_deposit_charge,
           {{25'000, 64}, {250'000, 128}, {2'000'000, 512}, {16'000'000, 1024}}},
          {"kepler_orbits",
           set_up_kepler_orbits,
           {{5000}, {90'000}, {1'300'000}, {5'000'000}, {16'000'000}}}};
}

}  // namespace bench
