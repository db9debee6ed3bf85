#pragma once

#include <blockfit/detail/binary/cubin.hpp>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace inspect {

/// Bad input or usage; the program exits with 2.
struct refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct kernel {
  blockfit::detail::compiled_kernel code;
  std::string name;        ///< demangled
  std::string target;      ///< "sm_90" or "sm_90a"
  bool is_loaded = false;  ///< this is the code that the asked-for device would run
  int copies = 1;          ///< of this name and these figures
};

/// Code whose resources cannot be read from the file.
struct unread_code {
  std::string place;   ///< the file, or "archive(member)"
  std::string kernel;  ///< demangled; empty if unknown
  std::string cause;   ///< includes a remedy
};

struct scan_result {
  std::vector<kernel> kernels;
  std::vector<unread_code> unread;
  bool has_ptx = false;
};

/// Reads a cubin, fatbin, object, archive, shared library or executable. `device_architecture`
/// may be 0. `after_fatbin` lets the caller give back the pages that have been read.
void scan_bytes(std::string_view bytes, const std::string& path, int device_architecture,
                scan_result& found, const std::function<void()>& after_fatbin = {});

/// The kernels are in order of name and target, with identical copies folded into one.
scan_result scan_files(const std::vector<std::string>& paths, int device_architecture);

}  // namespace inspect
