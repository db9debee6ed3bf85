#pragma once

#include <atomic>
#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/support/compiler.hpp>

namespace blockfit::detail {

/// A kernel that the driver compiles on first use, since a header cannot add one to a C++ file. It
/// is never unloaded, and a failure is not remembered.
class BLOCKFIT_PER_LIBRARY ptx_kernel {
 public:
  constexpr ptx_kernel(const char* name, const char* code) : name_{name}, code_{code} {}

  /// Loads the kernel into the current context.
  BLOCKFIT_COLD cudaError_t load(CUfunction& function) {
    CUkernel kernel = kernel_;
    if (kernel == nullptr) {
      CUlibrary library = nullptr;
      if (const cudaError_t status =
              load_library(&library, code_, nullptr, nullptr, 0, nullptr, nullptr, 0))
        return status;
      if (const cudaError_t status = get_kernel(&kernel, library, name_)) return status;
      // If another thread was first, use its kernel, so that every context loads the same one.
      if (CUkernel first = nullptr; !kernel_.compare_exchange_strong(first, kernel)) kernel = first;
    }
    return get_function(&function, kernel);
  }

  /// A handle that can launch in any context that the kernel has been loaded into.
  CUfunction handle() const { return reinterpret_cast<CUfunction>(kernel_.load()); }

 private:
  BLOCKFIT_DRIVER_FUNCTION(load_library, cuLibraryLoadData, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_kernel, cuLibraryGetKernel, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_function, cuKernelGetFunction, 12000);

  const char* name_;
  const char* code_;
  std::atomic<CUkernel> kernel_{nullptr};
};

}  // namespace blockfit::detail
