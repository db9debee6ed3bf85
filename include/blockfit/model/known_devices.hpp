#pragma once

#include <blockfit/model/device_limits.hpp>
#include <blockfit/model/error.hpp>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

namespace blockfit {

struct known_gpu {
  const char* id;
  bool read_from_hardware;  ///< otherwise from NVIDIA's documents
  device_limits limits;
};

/// The GPUs that offline planning knows by name.
inline std::vector<known_gpu> known_gpus() {
  return {
      {"t4", false, {"Tesla T4", 75, 40, 1024, 16, 65536, 65536, 65536, 0}},
      {"a100", false, {"NVIDIA A100", 80, 108, 2048, 32, 65536, 167936, 166912, 1024}},
      {"rtx-3090",
       false,
       {"NVIDIA GeForce RTX 3090", 86, 82, 1536, 16, 65536, 102400, 101376, 1024}},
      {"l4", false, {"NVIDIA L4", 89, 58, 1536, 24, 65536, 102400, 101376, 1024}},
      {"rtx-4090",
       false,
       {"NVIDIA GeForce RTX 4090", 89, 128, 1536, 24, 65536, 102400, 101376, 1024}},
      {"h100-sxm", true, {"NVIDIA H100 80GB HBM3", 90, 132, 2048, 32, 65536, 233472, 232448, 1024}},
      {"h200", true, {"NVIDIA H200", 90, 132, 2048, 32, 65536, 233472, 232448, 1024}},
      {"b200", false, {"NVIDIA B200", 100, 148, 2048, 32, 65536, 233472, 232448, 1024}},
      {"rtx-5090",
       false,
       {"NVIDIA GeForce RTX 5090", 120, 170, 1536, 24, 65536, 102400, 101376, 1024}},
  };
}

namespace detail {

/// Lower-case letters and digits alone, so that "RTX 4090" finds "rtx-4090".
inline std::string plain_id(std::string_view id) {
  std::string plain;
  for (const char letter : id) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0) plain += static_cast<char>(std::tolower(byte));
  }
  return plain;
}

}  // namespace detail

/// By an id of `known_gpus()`, or the GPU's full name. An unknown one is an error that lists them.
BLOCKFIT_RAISES inline device_limits known_device(std::string_view id) {
  const std::string wanted = detail::plain_id(id);
  std::string ids;
  for (const known_gpu& gpu : known_gpus()) {
    if (wanted == detail::plain_id(gpu.id) || wanted == detail::plain_id(gpu.limits.name)) {
      return gpu.limits;
    }
    detail::append(ids, ids.empty() ? "{}" : ", {}", {gpu.id});
  }
  detail::raise(cudaErrorInvalidDevice,
                "no known GPU is called \"{}\". Describe it, or use one of: {}.",
                {std::string{id}, ids});
}

}  // namespace blockfit
