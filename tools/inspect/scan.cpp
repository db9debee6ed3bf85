#include "scan.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <blockfit/detail/binary/fatbin.hpp>
#include <blockfit/detail/binary/mapped_file.hpp>
#include <charconv>
#include <memory>
#include <tuple>

namespace inspect {
namespace {

using namespace blockfit::detail;

template <class Step>
void or_refuse(Step step) {
  std::string why;
  if (step(why) != cudaSuccess) throw refusal{why};
}

/// A name that does not fit an archive's header is given as "/OFFSET" into its list of names.
std::string member_name(std::string_view name, std::string_view long_names) {
  std::size_t offset = long_names.size();
  if (name.front() == '/') std::from_chars(name.data() + 1, name.data() + name.size(), offset);
  if (offset < long_names.size()) name = long_names.substr(offset, 255);
  return std::string{trimmed(name.substr(0, name.find('/')))};
}

class scanner {
 public:
  scanner(int device_architecture, scan_result& found, const std::function<void()>& after_fatbin)
      : device_architecture_{device_architecture}, found_{found}, after_fatbin_{after_fatbin} {}

  void scan(std::string_view bytes, const std::string& path) {
    place_ = path;
    if (bytes.empty()) throw refusal{"it is empty."};
    if (starts_with(bytes, "!<thin>\n"))
      throw refusal{"it is a thin archive. Name its objects instead."};
    if (starts_with(bytes, "!<arch>\n")) return scan_archive(bytes);
    if (!scan_binary(bytes)) {
      throw refusal{
          "it is no cubin, fatbin, ELF object, library or executable. Name a file that nvcc "
          "built."};
    }
  }

 private:
  void scan_archive(std::string_view bytes) {
    constexpr std::uint64_t header_bytes = 60;
    const std::string archive = place_;
    std::string_view long_names;
    byte_reader in{bytes};
    for (std::uint64_t at = 8; at < in.size();) {
      const std::string_view digits = in.slice(at + 48, 10);
      std::uint64_t size = 0;
      std::from_chars(digits.data(), digits.data() + digits.size(), size);
      const std::string_view member = in.slice(at + header_bytes, size);
      if (in.slice(at + 58, 2) != "`\n" || in.overran())
        throw refusal{"the archive is truncated or damaged."};
      // Names of "/" and "//" are the archive's own index and list of names.
      const std::string_view name = in.slice(at, 16);
      if (starts_with(name, "//")) {
        long_names = member;
      } else if (!starts_with(name, "/ ")) {
        place_ = format("{}({})", {archive, member_name(name, long_names)});
        if (!scan_binary(member) &&
            (starts_with(member, "BC\xC0\xDE") || starts_with(member, "!<"))) {
          found_.unread.push_back(
              {place_, {}, "it is bitcode or another archive. Inspect the linked file"});
        }
      }
      at += header_bytes + size + size % 2;
    }
  }

  bool scan_binary(std::string_view bytes) {
    std::vector<fatbin> fatbins;
    if (is_fatbin(bytes)) {
      or_refuse([&](std::string& why) { return read_fatbins(bytes, fatbins, why); });
    } else if (is_elf(bytes)) {
      elf_file file;
      or_refuse([&](std::string& why) { return read_elf(bytes, file, why); });
      if (file.is_cubin) add_cubin(bytes, '\0', true);
      or_refuse([&](std::string& why) { return read_fatbins(file, fatbins, why); });
      const auto is_deferred_assembly = [](const elf_section& section) {
        return starts_with(section.name, ".gnu.lto_.asm");
      };
      if (fatbins.empty() &&
          std::any_of(file.sections.begin(), file.sections.end(), is_deferred_assembly)) {
        found_.unread.push_back(
            {place_,
             {},
             "it was built with -flto, which hides any kernels. Inspect the linked file"});
      }
    } else {
      return false;
    }
    for (const fatbin& images : fatbins) {
      const fatbin_image* loaded = image_for(images, device_architecture_);
      const std::size_t first_kernel = found_.kernels.size();
      for (const fatbin_image& image : images) {
        found_.has_ptx = found_.has_ptx || !image.is_machine_code;
        if (image.is_machine_code) add_cubin(unpack(image), image.suffix, &image == loaded);
      }
      if (loaded == nullptr) note_unread(images, first_kernel);
      if (after_fatbin_) after_fatbin_();
    }
    return true;
  }

  /// For a fatbin with no machine code for the device, or with none at all. Its kernels, if any
  /// have been read, start at `first_kernel`.
  void note_unread(const fatbin& images, std::size_t first_kernel) {
    const auto any = [&](bool fatbin_image::* fact) {
      return std::find_if(images.begin(), images.end(),
                          [&](const fatbin_image& image) { return image.*fact; });
    };
    if (any(&fatbin_image::is_machine_code) != images.end()) {
      for (std::size_t i = first_kernel; device_architecture_ != 0 && i < found_.kernels.size();
           ++i) {
        found_.unread.push_back(
            {place_, signature_of(found_.kernels[i].code),
             format(
                 "it has no machine code for sm_{}. Build with -gencode arch=compute_{},code=sm_{}",
                 {device_architecture_, device_architecture_, device_architecture_})});
      }
    } else if (const auto ptx = any(&fatbin_image::is_ptx); ptx != images.end()) {
      constexpr std::string_view entry = ".entry ";
      const std::string_view text = unpack(*ptx);
      for (std::size_t at = text.find(entry); at != std::string_view::npos;
           at = text.find(entry, at)) {
        const std::size_t end = text.find_first_of("( \n", at + entry.size());
        compiled_kernel named;
        named.symbol = text.substr(at + entry.size(), end - at - entry.size());
        found_.unread.push_back({place_, signature_of(named),
                                 "it is only PTX. Build with -gencode arch=compute_XX,code=sm_XX"});
        at = end;
      }
    } else if (!images.empty()) {
      found_.unread.push_back({place_, {}, "it is only LTO IR. Inspect the linked file"});
    }
  }

  /// Valid until the next call.
  std::string_view unpack(const fatbin_image& image) {
    constexpr std::uint64_t most_bytes = std::uint64_t{1} << 30;
    constexpr std::uint64_t most_ratio = 1000;  // real code packs up to about 50 to 1
    if (image.packed_with == compression::none) return image.bytes;
    if (image.packed_with == compression::unknown) {
      throw refusal{"its code is compressed in an unknown way. Build it with --no-compress."};
    }
    if (image.unpacked_bytes > std::min(most_bytes, most_ratio * image.bytes.size()) ||
        image.bytes.size() > most_bytes) {
      throw refusal{format(
          "a cubin claims to unpack from {} to {} bytes, which is over the limit of 1 GiB or "
          "1000 to 1. If it is not damaged, build it with --no-compress.",
          {image.bytes.size(), image.unpacked_bytes})};
    }
    const std::size_t size = image.unpacked_bytes;
    if (buffer_.size() < size) buffer_.resize(size);
    const std::size_t written =
        image.packed_with == compression::zstd
            ? ZSTD_decompressDCtx(zstd_.get(), buffer_.data(), size, image.bytes.data(),
                                  image.bytes.size())
            : static_cast<std::size_t>(LZ4_decompress_safe(image.bytes.data(), buffer_.data(),
                                                           static_cast<int>(image.bytes.size()),
                                                           static_cast<int>(size)));
    if (written != size)
      throw refusal{"a compressed cubin is truncated or damaged. Build it again."};
    return {buffer_.data(), size};
  }

  void add_cubin(std::string_view bytes, char suffix, bool is_preferred) {
    std::vector<compiled_kernel> kernels;
    or_refuse([&](std::string& why) { return read_cubin(bytes, kernels, why); });
    for (compiled_kernel& code : kernels) {
      const char ending[] = {suffix, '\0'};
      const bool is_loaded =
          is_preferred && runs_on(code.architecture, suffix, device_architecture_);
      std::string target = format("sm_{}{}", {code.architecture, &ending[0]});
      found_.kernels.push_back({std::move(code), {}, std::move(target), is_loaded});
    }
  }

  int device_architecture_;
  scan_result& found_;
  const std::function<void()>& after_fatbin_;
  std::string place_;
  std::string buffer_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

/// As `<`, but with digits compared as numbers, so that k<64> comes before k<128>.
bool naturally_before(const std::string& a, const std::string& b) {
  const auto [at_a, at_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto digits_a = std::find_if_not(at_a, a.end(), is_digit) - at_a;
  const auto digits_b = std::find_if_not(at_b, b.end(), is_digit) - at_b;
  if (digits_a != digits_b) return digits_a < digits_b;
  return at_b != b.end() && (at_a == a.end() || *at_a < *at_b);
}

auto figures_of(const kernel& each) {
  const compiled_kernel& code = each.code;
  return std::tie(code.architecture, each.target, code.registers, code.shared_bytes,
                  code.reserved_bytes, code.local_bytes, code.barriers, code.launch_bound,
                  code.has_unknown_stack, code.is_linked, each.is_loaded);
}

}  // namespace

void scan_bytes(std::string_view bytes, const std::string& path, int device_architecture,
                scan_result& found, const std::function<void()>& after_fatbin) {
  scanner{device_architecture, found, after_fatbin}.scan(bytes, path);
}

scan_result scan_files(const std::vector<std::string>& paths, int device_architecture) {
  scan_result found;
  for (const std::string& path : paths) {
    try {
      mapped_file file;
      or_refuse([&](std::string& why) { return file.open(path, why); });
      scan_bytes(file.bytes(), path, device_architecture, found, [&] { file.release_pages(); });
    } catch (const refusal& cause) {
      throw refusal{"cannot read " + path + ": " + cause.what()};
    }
  }
  std::vector<kernel>& kernels = found.kernels;
  if (kernels.empty()) {
    throw refusal{found.has_ptx
                      ? "there is PTX or LTO IR but no kernel's machine code, and only that has "
                        "resources. Build with -gencode arch=compute_XX,code=sm_XX."
                      : "there are no CUDA kernels in " + paths.front() +
                            (paths.size() > 1 ? " or the other files." : ".")};
  }

  // One symbol stands in the code of every architecture, and is demangled once.
  std::unordered_map<std::string_view, const std::string*> names;
  for (kernel& each : kernels) {
    const auto [known, is_new] = names.try_emplace(each.code.symbol, &each.name);
    each.name = is_new ? signature_of(each.code) : *known->second;
  }
  std::sort(kernels.begin(), kernels.end(), [](const kernel& a, const kernel& b) {
    return a.name != b.name ? naturally_before(a.name, b.name) : figures_of(a) < figures_of(b);
  });
  auto last = kernels.begin();
  for (auto next = last + 1; next != kernels.end(); ++next) {
    if (next->name == last->name && figures_of(*next) == figures_of(*last)) {
      ++last->copies;
    } else if (++last != next) {
      *last = std::move(*next);
    }
  }
  kernels.erase(last + 1, kernels.end());
  return found;
}

}  // namespace inspect
