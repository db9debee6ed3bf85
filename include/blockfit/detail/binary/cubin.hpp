#pragma once

#include <blockfit/detail/binary/bytes.hpp>
#include <blockfit/detail/binary/elf.hpp>
#include <blockfit/detail/hardware/occupancy.hpp>
#include <blockfit/detail/support/names.hpp>
#include <blockfit/device_limits.hpp>
#include <blockfit/resources.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// The cubin format is undocumented. What is read here is checked against cuobjdump by the tests.
namespace blockfit::detail {

struct compiled_kernel {
  std::string symbol;
  int architecture = 0;
  bool is_linked = true;    ///< before -rdc's device link, callees are not counted
  bool is_private = false;  ///< `static`, or in an unnamed namespace
  int registers = 0;
  std::uint32_t shared_bytes = 0;    ///< as `sharedSizeBytes` gives them
  std::uint32_t reserved_bytes = 0;  ///< what the cubin, and so cuobjdump, adds to those
  std::uint32_t local_bytes = 0;
  bool has_unknown_stack = false;  ///< recursive, so `local_bytes` is a lower bound
  std::uint32_t parameter_bytes = 0;
  int barriers = 0;
  int launch_bound = 0;  ///< 0 without __launch_bounds__
  bool has_block_size =
      false;  ///< the bound is from __block_size__, which the runtime does not report
  bool needs_cluster = false;
  extent cluster{0, 0, 0};
  int most_cluster_blocks = 0;  ///< 0 unless __launch_bounds__ gives it
};

/// The resources that the runtime would report for the kernel.
inline kernel_resources resources_of(const compiled_kernel& kernel) {
  const int by_registers = max_threads_by_registers(kernel.registers);
  return {kernel.registers,
          kernel.shared_bytes,
          kernel.local_bytes,
          kernel.launch_bound != 0 && !kernel.has_block_size
              ? smaller(kernel.launch_bound, by_registers)
              : by_registers,
          kernel.needs_cluster,
          kernel.cluster};
}

/// The demangled name, without the prefix that -rdc gives a static kernel.
inline std::string signature_of(const compiled_kernel& kernel) {
  const std::size_t own =
      starts_with(kernel.symbol, "__nv_static_") ? kernel.symbol.rfind("__Z") : 0;
  return signature_of(kernel.symbol.c_str() + (own == 0 || own == std::string::npos ? 0 : own + 1));
}

/// The records of `.nv.info` sections that matter here; cuobjdump -elf calls them EIATTR_*.
enum class cubin_attribute : std::uint8_t {
  max_threads = 0x05,
  required_threads = 0x10,
  frame_size = 0x11,
  min_stack_size = 0x12,
  parameter_size = 0x19,
  register_count = 0x2F,
  cluster_shape = 0x3D,
  explicit_cluster = 0x3E,
  max_cluster_blocks = 0x3F,
  barrier_count = 0x4C,
};

/// Calls `visit(attribute, value)` for each record; false if the section is damaged.
template <class Visit>
bool for_each_attribute(std::string_view section, Visit visit) {
  constexpr std::uint8_t sized_format = 4;
  byte_reader in{section};
  for (std::uint64_t at = 0; at < in.size();) {
    const std::uint8_t format = in.u8(at);
    const std::uint64_t size = format == sized_format ? in.u16(at + 2) : 0;
    byte_reader value{format == sized_format ? in.slice(at + 4, size) : in.slice(at + 2, 2)};
    if (format == 0 || format > sized_format || in.overran()) return false;
    visit(static_cast<cubin_attribute>(in.u8(at + 1)), value);
    if (value.overran()) return false;
    at += 4 + size;
  }
  return true;
}

class cubin_reader {
 public:
  explicit cubin_reader(const elf_file& file) : file_{file} {}

  cudaError_t read(std::vector<compiled_kernel>& all, std::string& why) {
    // Version 7 came with CUDA 12 and earlier, and 8 with Blackwell.
    if (file_.abi_version != 7 && file_.abi_version != 8) {
      return detail::fail(
          why, cudaErrorNotSupported,
          "a cubin is of version {}, and this blockfit reads 7 and 8. Upgrade blockfit.",
          {file_.abi_version});
    }
    architecture_ = static_cast<int>(file_.flags >> (file_.abi_version == 7 ? 0 : 8) & 0xFF);
    if (!read_symbols()) return refuse_damaged(why, "a cubin's symbol table");
    for (const elf_section& section : file_.sections) {
      if (!read_section(section)) return refuse_damaged(why, "a cubin's resource section");
    }
    for (compiled_kernel& kernel : kernels_) {
      if (!is_plausible(kernel)) return refuse_damaged(why, "a kernel's list of resources");
      all.push_back(std::move(kernel));
    }
    return cudaSuccess;
  }

 private:
  static constexpr std::uint32_t most_bytes = 1U << 30;

  static bool is_plausible(const compiled_kernel& kernel) {
    return kernel.registers >= 0 && kernel.registers <= 255 && kernel.barriers <= 16 &&
           kernel.shared_bytes < most_bytes && kernel.local_bytes < most_bytes;
  }

  bool read_symbols() {
    constexpr std::uint8_t entry_flag = 0x10;
    const elf_section* table = file_.find(".symtab");
    if (table == nullptr || table->header.sh_link >= file_.sections.size()) return false;
    byte_reader in{table->bytes};
    byte_reader names{file_.sections[table->header.sh_link].bytes};
    for (std::uint64_t index = 0; index < in.size() / sizeof(Elf64_Sym); ++index) {
      const auto symbol = in.value<Elf64_Sym>(index * sizeof(Elf64_Sym));
      const bool is_defined_kernel = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
                                     (symbol.st_other & entry_flag) != 0 &&
                                     symbol.st_shndx != SHN_UNDEF;
      if (!is_defined_kernel) continue;
      const std::string_view name = names.text(symbol.st_name);
      if (!by_name_.emplace(name, kernels_.size()).second) continue;
      by_symbol_.emplace(index, kernels_.size());
      kernels_.push_back(
          {std::string{name}, architecture_, file_.is_linked,
           ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || starts_with(name, "__nv_static_")});
    }
    return !names.overran();
  }

  /// The kernel that a section such as ".nv.shared.KERNEL" belongs to, or null.
  compiled_kernel* owner(const elf_section& section, std::string_view prefix) {
    if (!starts_with(section.name, prefix)) return nullptr;
    const auto found = by_name_.find(section.name.substr(prefix.size()));
    return found != by_name_.end() ? &kernels_[found->second] : nullptr;
  }

  bool read_section(const elf_section& section) {
    const auto size =
        static_cast<std::uint32_t>(smaller<std::uint64_t>(section.header.sh_size, most_bytes));
    if (section.name == ".nv.info") return read_common_attributes(section);
    if (compiled_kernel* kernel = owner(section, ".nv.info.")) {
      return read_own_attributes(section, *kernel);
    }
    if (compiled_kernel* kernel = owner(section, ".nv.shared.")) {
      constexpr std::uint32_t reserved = 1024;
      const bool counts_reserved = section_counts_reserved_bytes(architecture_) && file_.is_linked;
      kernel->reserved_bytes = counts_reserved && size >= reserved ? reserved : 0;
      kernel->shared_bytes = size - kernel->reserved_bytes;
    }
    if (compiled_kernel* kernel = owner(section, ".text.")) {  // where older toolkits put these
      if (kernel->registers == 0)
        kernel->registers = static_cast<int>(section.header.sh_info >> 24);
      if (kernel->barriers == 0)
        kernel->barriers = static_cast<int>(section.header.sh_flags >> 20 & 0x1F);
    }
    return true;
  }

  bool read_common_attributes(const elf_section& section) {
    return for_each_attribute(section.bytes, [&](cubin_attribute attribute, byte_reader& value) {
      const bool is_stack =
          attribute == cubin_attribute::frame_size || attribute == cubin_attribute::min_stack_size;
      if (!is_stack && attribute != cubin_attribute::register_count) return;
      const auto found = by_symbol_.find(value.u32(0));
      const std::uint32_t amount = value.u32(4);
      constexpr std::uint32_t unknown = 0xFFFFFFFF;  // the stack of a recursive call
      if (found == by_symbol_.end()) return;
      compiled_kernel& kernel = kernels_[found->second];
      if (amount == unknown) {
        kernel.has_unknown_stack = kernel.has_unknown_stack || is_stack;
      } else if (is_stack) {
        kernel.local_bytes = larger(kernel.local_bytes, amount);
      } else {
        kernel.registers = static_cast<int>(amount);
      }
    });
  }

  static bool read_own_attributes(const elf_section& section, compiled_kernel& kernel) {
    return for_each_attribute(section.bytes, [&](cubin_attribute attribute, byte_reader& value) {
      const auto triple = [&] { return extent{value.u32(0), value.u32(4), value.u32(8)}; };
      switch (attribute) {
        case cubin_attribute::required_threads: kernel.has_block_size = true; [[fallthrough]];
        case cubin_attribute::max_threads:
          kernel.launch_bound =
              static_cast<int>(smaller<std::int64_t>(triple().volume(), max_block_threads));
          break;
        case cubin_attribute::parameter_size: kernel.parameter_bytes = value.u16(0); break;
        case cubin_attribute::barrier_count: kernel.barriers = value.u8(0); break;
        case cubin_attribute::max_cluster_blocks: kernel.most_cluster_blocks = value.u8(0); break;
        case cubin_attribute::cluster_shape: kernel.cluster = triple(); [[fallthrough]];
        case cubin_attribute::explicit_cluster: kernel.needs_cluster = true; break;
        default: break;
      }
    });
  }

  const elf_file& file_;
  int architecture_ = 0;
  std::vector<compiled_kernel> kernels_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::unordered_map<std::uint64_t, std::size_t> by_symbol_;
};

/// Appends the cubin's kernels.
inline cudaError_t read_cubin(std::string_view bytes, std::vector<compiled_kernel>& kernels,
                              std::string& why) {
  elf_file file;
  if (const cudaError_t status = read_elf(bytes, file, why)) return status;
  if (!file.is_cubin) return refuse_damaged(why, "a cubin's header");
  return cubin_reader{file}.read(kernels, why);
}

}  // namespace blockfit::detail
