#pragma once

#include <elf.h>

#include <blockfit/detail/binary/bytes.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace blockfit::detail {

struct elf_section {
  std::string_view name;
  Elf64_Shdr header;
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

inline bool is_elf(std::string_view bytes) { return starts_with(bytes, ELFMAG); }

inline cudaError_t refuse_damaged(std::string& why, const char* part) {
  return detail::fail(why, cudaErrorInvalidKernelImage,
                      "{} is truncated or damaged. Build it again.", {part});
}

inline cudaError_t read_elf(std::string_view bytes, elf_file& file, std::string& why) {
  if (!is_elf(bytes) || bytes.size() < sizeof(Elf64_Ehdr))
    return refuse_damaged(why, "an ELF header");
  byte_reader in{bytes};
  const auto header = in.value<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
      header.e_ident[EI_VERSION] != EV_CURRENT) {
    return detail::fail(why, cudaErrorNotSupported,
                        "only 64-bit little-endian ELF of version 1 is read.");
  }
  file.abi_version = header.e_ident[EI_ABIVERSION];
  file.is_linked = header.e_type != ET_REL;
  file.is_cubin = header.e_machine == EM_CUDA;
  file.flags = header.e_flags;
  if (header.e_shoff == 0) return cudaSuccess;

  const auto section_at = [&](std::uint64_t index) {
    return in.value<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  // Counts too large for the file's header are stored in the first section's header.
  const Elf64_Shdr first = section_at(0);
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
  const std::uint64_t names_index =
      header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  if (in.overran() || header.e_shentsize != sizeof(Elf64_Shdr) || names_index >= count ||
      count > (bytes.size() - header.e_shoff) / sizeof(Elf64_Shdr)) {
    return refuse_damaged(why, "an ELF section table");
  }
  byte_reader names{in.slice(section_at(names_index).sh_offset, section_at(names_index).sh_size)};
  for (std::uint64_t index = 0; index < count; ++index) {
    const Elf64_Shdr section = section_at(index);
    // Unlinked cubins use their own section types for memory that is not in the file, such as
    // shared.
    const bool stored = section.sh_type != SHT_NOBITS && section.sh_type != SHT_NULL &&
                        section.sh_type <= SHT_LOPROC;
    file.sections.push_back(
        {names.text(section.sh_name), section,
         stored ? in.slice(section.sh_offset, section.sh_size) : std::string_view{}});
  }
  return in.overran() || names.overran() ? refuse_damaged(why, "an ELF section") : cudaSuccess;
}

}  // namespace blockfit::detail
