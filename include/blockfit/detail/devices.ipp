#pragma once

#include <blockfit/detail/backend/cuda.hpp>
#include <blockfit/detail/dispatch/failures.hpp>
#include <blockfit/detail/hardware/device_file.hpp>
#include <blockfit/detail/support/files.hpp>
#include <blockfit/detail/support/replace_file.hpp>
#include <blockfit/devices.hpp>
#include <cctype>

namespace blockfit {

BLOCKFIT_BODY std::vector<known_gpu> known_gpus() {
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

BLOCKFIT_BODY std::string to_string(const device_limits& device) {
  return detail::write_device(device);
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

BLOCKFIT_BODY cudaError_t find_known_device(std::string_view id, device_limits& device,
                                            std::string& why) {
  const std::string wanted = plain_id(id);
  std::string ids;
  for (const known_gpu& gpu : known_gpus()) {
    if (wanted == plain_id(gpu.id) || wanted == plain_id(gpu.limits.name)) {
      device = gpu.limits;
      return cudaSuccess;
    }
    append(ids, ids.empty() ? "{}" : ", {}", {gpu.id});
  }
  return detail::fail(why, cudaErrorInvalidDevice,
                      "no known GPU is called \"{}\". Describe it, or use one of: {}.",
                      {std::string{id}, ids});
}

BLOCKFIT_BODY cudaError_t read_current_device(device_limits& device, std::string& why) {
  const runtime_api& cuda = cuda_runtime::api();
  std::uint64_t context = 0;
  int ordinal = 0;
  cudaError_t status = cuda.current_context(context);
  if (status == cudaSuccess) status = cuda.current_device(ordinal, device);
  if (status == cudaSuccess) return status;
  return detail::fail(why, status, "{} ({}).",
                      {detail::advice_for(status), cuda.status_name(status)});
}

BLOCKFIT_BODY cudaError_t parse_device_text(std::string_view text, device_limits& device,
                                            std::string& why) {
  const cudaError_t status = read_device(text, device, why);
  if (status != cudaSuccess) why.insert(0, "cannot read a device description: ");
  return status;
}

BLOCKFIT_BODY cudaError_t load_device_file(const std::string& path, device_limits& device,
                                           std::string& why) {
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  std::string text;
  cudaError_t status = read_text_file(path, most_bytes, text, why);
  if (status == cudaSuccess) status = read_device(text, device, why);
  if (status != cudaSuccess) why.insert(0, format("cannot read the device {}: ", {path}));
  return status;
}

BLOCKFIT_BODY cudaError_t save_device_file(const std::string& path, const device_limits& device,
                                           std::string& why) {
  return save_file(path, write_device(device), why);
}

}  // namespace detail
}  // namespace blockfit
