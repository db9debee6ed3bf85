#include "block_kernels.cuh"
#include "parts/sampled_mean.cuh"

namespace bench {
using namespace blockfit;

/// 12-bit samples, with red at (0, 0) and blue at (1, 1).
struct bayer_image {
  const unsigned short* samples;
  int width;
  int height;

  /// The image is mirrored beyond its edges, which keeps each sample's colour.
  __device__ unsigned at(int x, int y) const {
    x = x < width ? abs(x) : width - 2;
    y = y < height ? abs(y) : height - 2;
    return samples[y * width + x];
  }
};

/// Interpolates the two missing colours, and packs 8 bits of each.
template <int BLOCK_SIZE>
__global__ void demosaic(bayer_image raw, unsigned* pixels) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= raw.width || y >= raw.height) return;
  const unsigned beside = raw.at(x - 1, y) + raw.at(x + 1, y);
  const unsigned upright = raw.at(x, y - 1) + raw.at(x, y + 1);
  unsigned green = raw.at(x, y);
  unsigned of_this_row = beside / 2;
  unsigned of_other_rows = upright / 2;
  if (x % 2 == y % 2) {
    of_this_row = green;
    green = (beside + upright) / 4;
    of_other_rows = (raw.at(x - 1, y - 1) + raw.at(x + 1, y - 1) + raw.at(x - 1, y + 1) +
                     raw.at(x + 1, y + 1)) /
                    4;
  }
  const unsigned red = y % 2 == 0 ? of_this_row : of_other_rows;
  const unsigned blue = y % 2 == 0 ? of_other_rows : of_this_row;
  pixels[y * raw.width + x] = (red >> 4) | (green >> 4 << 8) | (blue >> 4 << 16);
}

/// Red is colour 0, green 1 and blue 2.
__device__ inline unsigned nearest_mean(const bayer_image& raw, int x, int y, int colour) {
  if (x % 2 + y % 2 == colour) return raw.at(x, y);
  unsigned total = 0;
  unsigned count = 0;
  for (int j = y - 1; j <= y + 1; ++j) {
    for (int i = x - 1; i <= x + 1; ++i) {
      if ((i & 1) + (j & 1) != colour) continue;
      total += raw.at(i, j);
      ++count;
    }
  }
  return total / count;
}

void set_up_demosaic(problem& p, size s) {
  const auto* samples = p.input<unsigned short>(
      s.x * s.y, [] __device__(index_t i) { return static_cast<unsigned short>(hash(i) % 4096); });
  const bayer_image raw{samples, static_cast<int>(s.x), static_cast<int>(s.y)};
  auto* pixels = p.output<unsigned>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    const auto x = static_cast<int>(i % s.x);
    const auto y = static_cast<int>(i / s.x);
    unsigned packed = 0;
    for (int colour = 0; colour < 3; ++colour)
      packed |= nearest_mean(raw, x, y, colour) / 16 << (8 * colour);
    return packed;
  });
  p.per_item = {13, 6};
  const auto kernel = make_kernel(
      all_blocks, [](auto block) { return candidate(demosaic<block>, threads(32, block / 32)); });
  p.launches(kernel, elements(s.x, s.y), raw, pixels);
}

/// A cube of densities, and the image that it is seen in.
struct density_scene {
  const unsigned char* voxels;
  int side;
  int width;
  int height;

  /// Each coordinate is from 0 up to `side` - 1.
  __device__ float sample(float x, float y, float z) const {
    const auto i = static_cast<int>(x);
    const auto j = static_cast<int>(y);
    const auto k = static_cast<int>(z);
    const auto blend = [](float a, float b, float place) {
      return a + (place - floorf(place)) * (b - a);
    };
    const auto in_slice = [&](const unsigned char* corner) {
      return blend(blend(corner[0], corner[1], x), blend(corner[side], corner[side + 1], x), y);
    };
    const unsigned char* front = voxels + (k * side + j) * side + i;
    return blend(in_slice(front), in_slice(front + side * side), z) * (1.0F / 255);
  }
};

struct marched_ray {
  float brightness;
  int steps;
};

/// Composites from front to back, until under `cut_off` of the light gets through. The rays spread
/// with depth, and stay inside the cube.
__device__ inline marched_ray march_ray(const density_scene& scene, int x, int y, float cut_off) {
  const auto extent = static_cast<float>(scene.side - 1);
  const float u = (static_cast<float>(x) + 0.5F) / static_cast<float>(scene.width) - 0.5F;
  const float v = (static_cast<float>(y) + 0.5F) / static_cast<float>(scene.height) - 0.5F;
  const float absorption = 40 / extent;
  float light = 1;
  marched_ray ray{0, 0};
  for (; ray.steps < scene.side - 1 && light >= cut_off; ++ray.steps) {
    const float depth = static_cast<float>(ray.steps) + 0.5F;
    const float spread = 0.6F * extent + 0.38F * depth;
    const float density = scene.sample(extent / 2 + u * spread, extent / 2 + v * spread, depth);
    if (density <= 0.1F) continue;
    const float opacity = 1 - __expf(-absorption * (density - 0.1F));
    ray.brightness += light * opacity * density;
    light *= 1 - opacity;
  }
  return ray;
}

constexpr float opaque_light = 0.004F;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) volume_render(density_scene scene, float* image) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < scene.width && y < scene.height)
    image[y * scene.width + x] = march_ray(scene, x, y, opaque_light).brightness;
}

/// The image's width and height, then the cube's side.
void set_up_volume_render(problem& p, size s) {
  const auto* voxels = p.input<unsigned char>(s.z * s.z * s.z, [=] __device__(index_t i) {
    const auto wave = [=](index_t place, float turns) {
      return sinf(turns * static_cast<float>(place % s.z) / static_cast<float>(s.z));
    };
    const float blobs = wave(i, 17) * wave(i / s.z, 13) * wave(i / s.z / s.z, 11);
    return static_cast<unsigned char>(255 * fmaxf(blobs, 0));
  });
  const density_scene scene{voxels, static_cast<int>(s.z), static_cast<int>(s.x),
                            static_cast<int>(s.y)};
  auto* image = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    return march_ray(scene, static_cast<int>(i % s.x), static_cast<int>(i / s.x), 0).brightness;
  });
  p.tolerance = 1.25 * opaque_light;  // the reference never stops early
  const double steps = sampled_mean(p, s.x * s.y, [=] __device__(index_t i) {
    return march_ray(scene, static_cast<int>(i % s.x), static_cast<int>(i / s.x), opaque_light)
        .steps;
  });
  // The rays span 64% of a slice on average.
  const double voxels_per_step =
      0.64 * static_cast<double>(s.z * s.z) / static_cast<double>(s.x * s.y);
  p.per_item = {38 * steps, 4 + steps * voxels_per_step};
  const auto kernel = make_kernel(all_blocks, [](auto block) {
    return candidate(volume_render<block>, threads(16, block / 16));
  });
  p.launches(kernel, elements(s.x, s.y), scene, image);
}

benchmarks held_out_imaging() {
  return {{"demosaic",
           set_up_demosaic,
           {{202, 151}, {752, 480}, {2048, 1536}, {4032, 3024}, {8256, 5504}}},
          {"volume_render",
           set_up_volume_render,
           {{123, 91, 48}, {512, 512, 128}, {1280, 720, 256}, {1920, 1080, 640}}}};
}

}  // namespace bench
