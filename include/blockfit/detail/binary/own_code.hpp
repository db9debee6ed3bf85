#pragma once

#include <blockfit/detail/binary/cubin.hpp>
#include <blockfit/detail/binary/fatbin.hpp>
#include <blockfit/detail/binary/mapped_file.hpp>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

// The machine code of the running program. Needs Linux's /proc.
namespace blockfit::detail {

/// The path of the executable or shared library that holds `address`.
inline cudaError_t file_holding(const void* address, std::string& path, std::string& why) {
  std::string maps;
  if (const cudaError_t status = read_text_file("/proc/self/maps", SIZE_MAX, maps, why)) {
    why.insert(0, "offline planning needs Linux's /proc/self/maps, but ");
    return status;
  }
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  line_reader lines{maps};
  for (std::string_view line; lines.next(line);) {
    char* end = nullptr;
    const std::string text{line};
    const std::uintptr_t first = std::strtoull(text.c_str(), &end, 16);
    const std::size_t name = text.find('/');
    if (*end != '-' || name == std::string::npos) continue;
    if (wanted < first || wanted >= std::strtoull(end + 1, nullptr, 16)) continue;
    path = text.substr(name);
    char program[4096];
    const ssize_t length = ::readlink("/proc/self/exe", program, sizeof program);
    if (length > 0 && path == std::string_view{program, static_cast<std::size_t>(length)}) {
      path = "/proc/self/exe";  // readable even after a rebuild has replaced the file
    }
    return cudaSuccess;
  }
  return detail::fail(why, cudaErrorInvalidDeviceFunction,
                      "its code is in no file that the program has loaded.");
}

/// The kernels of one file of the program, as one architecture would load them.
class own_code {
 public:
  cudaError_t read(const std::string& path, int architecture, std::string& why) {
    architecture_ = architecture;
    mapped_file file;
    elf_file host;
    std::vector<fatbin> fatbins;
    std::vector<compiled_kernel> kernels;
    if (const cudaError_t status = file.open(path, why)) return status;
    if (const cudaError_t status = read_elf(file.bytes(), host, why)) return status;
    if (const cudaError_t status = read_fatbins(host, fatbins, why)) return status;
    for (const fatbin& images : fatbins) {
      const fatbin_image* image = image_for(images, architecture);
      if (image == nullptr) {
        for (const fatbin_image& other : images) {
          others_.insert(
              format(other.is_machine_code ? "sm_{}" : "PTX for sm_{}", {other.architecture}));
        }
      } else if (image->packed_with != compression::none) {
        any_compressed_ = true;
      } else if (const cudaError_t status = read_cubin(image->bytes, kernels, why)) {
        return status;
      }
    }
    for (const compiled_kernel& kernel : kernels) {
      if (kernel.is_linked) by_signature_.emplace(signature_of(kernel), kernel);
    }
    return cudaSuccess;
  }

  /// `signature` may lack its parameter list. Copies of one kernel must agree.
  cudaError_t find(const std::string& signature, const compiled_kernel*& found,
                   std::string& why) const {
    found = nullptr;
    bool is_ambiguous = false;
    for_each_named(signature, [&](const compiled_kernel& kernel) {
      is_ambiguous =
          is_ambiguous || (found != nullptr && (resources_of(*found) != resources_of(kernel) ||
                                                found->barriers != kernel.barriers));
      found = &kernel;
    });
    if (is_ambiguous) {
      return detail::fail(
          why, cudaErrorInvalidDeviceFunction,
          "{} is ambiguous: the program has two kernels of that name, with different "
          "resources. Rename one, or build both files with the same flags.",
          {signature});
    }
    return found != nullptr ? cudaSuccess : refuse_missing(signature, why);
  }

  /// Whether a kernel of this signature is private to its file, or nothing if it cannot be read.
  std::optional<bool> is_private(const std::string& signature) const {
    std::optional<bool> found;
    for_each_named(signature, [&](const compiled_kernel& kernel) {
      found = found.value_or(false) || kernel.is_private;
    });
    return found;
  }

 private:
  template <class Visit>
  void for_each_named(const std::string& signature, Visit visit) const {
    for (auto at = by_signature_.lower_bound(signature);
         at != by_signature_.end() && starts_with(at->first, signature); ++at) {
      if (at->first.size() == signature.size() || at->first[signature.size()] == '(')
        visit(at->second);
    }
  }

  cudaError_t refuse_missing(const std::string& signature, std::string& why) const {
    append(why, "the program has no readable machine code of {} for sm_{}.",
           {signature, architecture_});
    if (any_compressed_) {
      append(why,
             " Some of its code is compressed: build with --no-compress, or read it with "
             "blockfit-inspect.");
    }
    const char* lead = " Some of it is built only as {}";
    for (const std::string& other : others_) {
      append(why, lead, {other});
      lead = ", {}";
    }
    if (!others_.empty() || !any_compressed_) {
      append(why, "{} Add -gencode arch=compute_{},code=sm_{}.",
             {others_.empty() ? "" : ".", architecture_, architecture_});
    }
    return cudaErrorNoKernelImageForDevice;
  }

  int architecture_ = 0;
  bool any_compressed_ = false;
  std::set<std::string> others_;
  std::multimap<std::string, compiled_kernel> by_signature_;
};

}  // namespace blockfit::detail
