#pragma once

#include <blockfit/binary/bytes.hpp>
#include <blockfit/model/error.hpp>
#include <blockfit/model/lines.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace blockfit::detail {

struct elf_section {
  std::string_view name;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
  std::uint64_t size = 0;
  std::string_view bytes;  ///< empty for a section that takes no room in the file
};

/// A host binary or a cubin. It points into the bytes it was read from.
struct elf_file {
  bool is_cubin = false;
  bool is_linked = false;
  int abi_version = 0;
  std::uint32_t flags = 0;
  std::vector<elf_section> sections;

  const elf_section* find(std::string_view name) const {
    for (const elf_section& section : sections) {
      if (section.name == name) return &section;
    }
    return nullptr;
  }
};

inline bool is_elf(std::string_view bytes) { return starts_with(bytes, "\177ELF"); }

inline cudaError_t refuse_damaged(std::string& why, const char* part) {
  return fail(why, cudaErrorInvalidKernelImage, "{} is truncated or damaged. Build it again.",
              {part});
}

inline cudaError_t read_elf(std::string_view bytes, elf_file& file, std::string& why) {
  constexpr std::uint64_t header_bytes = 64;  // of the file, and of each section
  constexpr std::uint16_t cuda_machine = 190;
  constexpr std::uint16_t relocatable = 1;
  constexpr std::uint32_t no_bits = 8;
  constexpr std::uint32_t first_processor_type = 0x70000000;
  if (!is_elf(bytes) || bytes.size() < header_bytes) return refuse_damaged(why, "an ELF header");
  byte_reader in{bytes};
  if (in.u8(4) != 2 || in.u8(5) != 1 || in.u8(6) != 1) {
    return fail(why, cudaErrorNotSupported, "only 64-bit little-endian ELF of version 1 is read.");
  }
  file.abi_version = in.u8(8);
  file.is_linked = in.u16(16) != relocatable;
  file.is_cubin = in.u16(18) == cuda_machine;
  file.flags = in.u32(48);
  const std::uint64_t table = in.u64(40);
  if (table == 0) return cudaSuccess;

  // Counts that overflow the file's header stand in the first section's.
  byte_reader first{in.slice(table, header_bytes)};
  const std::uint64_t count = in.u16(60) != 0 ? in.u16(60) : first.u64(32);
  const std::uint64_t names_index = in.u16(62) != 0xFFFF ? in.u16(62) : first.u32(40);
  if (in.overran() || in.u16(58) != header_bytes || names_index >= count ||
      count > (bytes.size() - table) / header_bytes) {
    return refuse_damaged(why, "an ELF section table");
  }
  const std::uint64_t names_header = table + names_index * header_bytes;
  byte_reader names{in.slice(in.u64(names_header + 24), in.u64(names_header + 32))};
  for (std::uint64_t at = table; at < table + count * header_bytes; at += header_bytes) {
    elf_section section{names.text(in.u32(at)),
                        in.u32(at + 4),
                        in.u64(at + 8),
                        in.u32(at + 40),
                        in.u32(at + 44),
                        in.u64(at + 32),
                        {}};
    // Unlinked cubins give memory that is not in the file, such as shared, types of their own.
    const bool stored =
        section.type != no_bits && section.type != 0 && section.type <= first_processor_type;
    if (stored) section.bytes = in.slice(in.u64(at + 24), section.size);
    file.sections.push_back(section);
  }
  return in.overran() || names.overran() ? refuse_damaged(why, "an ELF section") : cudaSuccess;
}

}  // namespace blockfit::detail
