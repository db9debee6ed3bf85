#pragma once

#include <blockfit/detail/binary/bytes.hpp>
#include <blockfit/detail/binary/elf.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// A fatbin holds one source file's code for each architecture it was built for.
namespace blockfit::detail {

enum class compression { none, lz4, zstd, unknown };

struct fatbin_image {
  bool is_machine_code = false;  ///< otherwise PTX or LTO IR
  bool is_ptx = false;
  int architecture = 0;
  char suffix = '\0';  ///< 'a' in sm_90a, 'f' in sm_100f
  compression packed_with = compression::none;
  std::uint64_t unpacked_bytes = 0;
  std::string_view bytes;
};

using fatbin = std::vector<fatbin_image>;

inline bool is_fatbin(std::string_view bytes) { return starts_with(bytes, "\x50\xED\x55\xBA"); }

inline cudaError_t read_images(std::string_view bytes, fatbin& images, std::string& why) {
  constexpr std::uint64_t least_header_bytes = 64;
  constexpr std::uint16_t ptx = 1, machine_code = 2;
  constexpr std::uint16_t known_version = 0x0101;
  constexpr std::uint64_t old_zip = 0x1000, lz4 = 0x2000, other_zip = 0x4000, zstd = 0x8000;
  constexpr std::uint64_t exact_architecture = 0x100000, family = 0x200000;
  byte_reader in{bytes};
  for (std::uint64_t at = 0; at < in.size();) {
    const std::uint32_t header_bytes = in.u32(at + 4);
    byte_reader header{in.slice(at, header_bytes)};
    byte_reader payload{in.slice(at + header_bytes, header.u64(8))};
    if (in.overran() || header_bytes < least_header_bytes) return refuse_damaged(why, "a fatbin");
    if (header.u16(2) != known_version) {
      return detail::fail(why, cudaErrorNotSupported,
                          "a fatbin entry is of the unknown version {}. Upgrade blockfit.",
                          {header.u16(2)});
    }
    const std::uint64_t flags = header.u64(40);
    fatbin_image image;
    image.is_machine_code = header.u16(0) == machine_code;
    image.is_ptx = header.u16(0) == ptx;
    image.architecture = header.u16(28);
    if ((flags & exact_architecture) != 0) image.suffix = 'a';
    if ((flags & family) != 0) image.suffix = 'f';
    if ((flags & (old_zip | other_zip)) != 0) image.packed_with = compression::unknown;
    if ((flags & lz4) != 0) image.packed_with = compression::lz4;
    if ((flags & zstd) != 0) image.packed_with = compression::zstd;
    image.unpacked_bytes = header.u64(56);
    image.bytes =
        payload.slice(0, image.packed_with == compression::none ? payload.size() : header.u32(16));
    if (payload.overran()) return refuse_damaged(why, "a fatbin");
    images.push_back(image);
    at += header_bytes + payload.size();
  }
  return cudaSuccess;
}

/// Reads a .fatbin file, or a section where the linker has laid fatbins end to end.
inline cudaError_t read_fatbins(std::string_view bytes, std::vector<fatbin>& all,
                                std::string& why) {
  constexpr std::uint64_t header_bytes = 16;
  for (;;) {
    const std::size_t start = bytes.find_first_not_of('\0');
    if (start == std::string_view::npos) return cudaSuccess;
    bytes.remove_prefix(start);
    byte_reader in{bytes};
    if (!is_fatbin(bytes) || bytes.size() < header_bytes) return refuse_damaged(why, "a fatbin");
    if (in.u16(4) != 1 || in.u16(6) != header_bytes) {
      return detail::fail(why, cudaErrorNotSupported,
                          "a fatbin is of the unknown version {}. Upgrade blockfit.", {in.u16(4)});
    }
    const std::string_view images = in.slice(header_bytes, in.u64(8));
    if (in.overran()) return refuse_damaged(why, "a fatbin");
    if (const cudaError_t status = read_images(images, all.emplace_back(), why)) return status;
    bytes.remove_prefix(header_bytes + images.size());
  }
}

/// The fatbins of a host binary. A linked one also keeps its -rdc inputs, which are left out.
inline cudaError_t read_fatbins(const elf_file& host, std::vector<fatbin>& all, std::string& why) {
  const bool has_final_code = host.is_linked && host.find(".nv_fatbin") != nullptr;
  for (const elf_section& section : host.sections) {
    if (section.name != ".nv_fatbin" && (has_final_code || section.name != "__nv_relfatbin"))
      continue;
    if (const cudaError_t status = read_fatbins(section.bytes, all, why)) return status;
  }
  return cudaSuccess;
}

/// Tegra's integrated GPUs, which share machine code with no other architecture.
constexpr bool is_tegra(int architecture) {
  return architecture == 53 || architecture == 62 || architecture == 72 || architecture == 87 ||
         architecture == 88 || architecture == 101 || architecture == 110;
}

/// Machine code runs on its own architecture and, unless it has the suffix 'a', on later ones of
/// the same major number.
constexpr bool runs_on(int code_architecture, char suffix, int device_architecture) {
  if (code_architecture == device_architecture) return true;
  return suffix != 'a' && !is_tegra(code_architecture) && !is_tegra(device_architecture) &&
         code_architecture / 10 == device_architecture / 10 &&
         code_architecture < device_architecture;
}

/// The machine code that the driver would load, or null.
inline const fatbin_image* image_for(const fatbin& images, int device_architecture) {
  const auto rank = [](const fatbin_image& image) {
    return 3 * image.architecture + int{image.suffix != '\0'} + int{image.suffix == 'a'};
  };
  const fatbin_image* best = nullptr;
  for (const fatbin_image& image : images) {
    if (!image.is_machine_code || !runs_on(image.architecture, image.suffix, device_architecture))
      continue;
    if (best == nullptr || rank(image) > rank(*best)) best = &image;
  }
  return best;
}

}  // namespace blockfit::detail
