#pragma once

#include <cuda_runtime_api.h>

#include <blockfit/detail/backend/api.hpp>
#include <blockfit/detail/backend/driver.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <cstdint>

namespace blockfit::detail {

/// The context that the calling thread works in. A green context may be current to only one thread
/// at a time, so blockfit never makes one current. It pushes the primary context, which has the
/// same functions, and names the green one in the few calls that depend on its SMs.
struct BLOCKFIT_PER_LIBRARY cuda_contexts {
  static cudaError_t current_id(std::uint64_t& id) {
    // Reading the id without a context would fail harmlessly, but compute-sanitizer reports that.
    if (!this_thread().had_context) {
      CUcontext context = nullptr;
      if (const cudaError_t status = get_current(&context)) return status;
      if (context == nullptr) return bind(id);
      this_thread().had_context = true;
    }
    const context_entry* green = green_entry();
    if (green != nullptr) return read_id(green->context, id);
    return read_id(nullptr, id) == cudaSuccess ? cudaSuccess : bind(id);
  }

  /// False if the thread has no context; none is created.
  static bool existing_id(std::uint64_t& id) {
    CUcontext context = nullptr;
    return get_current(&context) == cudaSuccess && context != nullptr &&
           read_id(context, id) == cudaSuccess;
  }

  /// `stream` must not be the legacy stream, since querying that ends any blocking stream's
  /// capture.
  static cudaError_t of_stream(cudaStream_t stream, void*& context) {
    CUcontext owner = nullptr;
    cudaError_t status = cudaSuccess;
    if (stream != nullptr) {
      status = get_stream_context(stream, &owner);
      if (status == cudaErrorNotSupported) status = of_green_stream(stream, owner);
    } else if (const context_entry* green = green_entry()) {
      owner = static_cast<CUcontext>(green->context);
    } else {
      status = get_current(&owner);
    }
    context = owner;
    return status;
  }

  BLOCKFIT_COLD static cudaError_t enter(context_entry& entry) {
    CUcontext primary = nullptr;
    CUgreenCtx green = nullptr;
    // A driver that lacks this call has no streams of green contexts.
    const bool is_green =
        get_stream_contexts(entry.stream, &primary, &green) == cudaSuccess && green != nullptr;
    entry.pushed = is_green ? primary : entry.context;
    if (const cudaError_t status = push(static_cast<CUcontext>(entry.pushed))) return status;
    entry.outer = this_thread().innermost;
    this_thread().innermost = &entry;
    return cudaSuccess;
  }

  BLOCKFIT_COLD static void leave(const context_entry& entry) {
    CUcontext left = nullptr;
    pop(&left);
    this_thread().innermost = entry.outer;
  }

  /// A stream of the green context that has been entered; otherwise null.
  static cudaStream_t green_stream() {
    const context_entry* green = green_entry();
    return green != nullptr ? green->stream : nullptr;
  }

 private:
  BLOCKFIT_DRIVER_FUNCTION(get_current, cuCtxGetCurrent, 4000);
  BLOCKFIT_DRIVER_FUNCTION(get_id, cuCtxGetId, 12000);
  BLOCKFIT_DRIVER_FUNCTION(get_stream_context, cuStreamGetCtx, 9020);
  BLOCKFIT_DRIVER_FUNCTION(get_stream_contexts, cuStreamGetCtx, 12050);
  BLOCKFIT_DRIVER_FUNCTION(from_green, cuCtxFromGreenCtx, 12040);
  BLOCKFIT_DRIVER_FUNCTION(push, cuCtxPushCurrent, 4000);
  BLOCKFIT_DRIVER_FUNCTION(pop, cuCtxPopCurrent, 4000);

  struct thread_state {
    bool had_context;
    const context_entry* innermost;
  };

  static thread_state& this_thread() {
    static thread_local thread_state state{};
    return state;
  }

  static const context_entry* green_entry() {
    const context_entry* entry = this_thread().innermost;
    if (entry == nullptr || entry->pushed == entry->context) return nullptr;
    CUcontext current = nullptr;  // a user's callable may have changed it
    return get_current(&current) == cudaSuccess && current == entry->pushed ? entry : nullptr;
  }

  /// CUDA 12 answers for a green context's stream only in the second version of the call.
  BLOCKFIT_COLD static cudaError_t of_green_stream(cudaStream_t stream, CUcontext& context) {
    CUgreenCtx green = nullptr;
    const cudaError_t status = get_stream_contexts(stream, &context, &green);
    return status == cudaSuccess && green != nullptr ? from_green(&context, green) : status;
  }

  static cudaError_t read_id(void* context, std::uint64_t& id) {
    unsigned long long read = 0;
    const cudaError_t status = get_id(static_cast<CUcontext>(context), &read);
    id = read;
    return status;
  }

  /// For a new thread, or one whose context was destroyed.
  BLOCKFIT_COLD static cudaError_t bind(std::uint64_t& id) {
    int ordinal = 0;
    if (const cudaError_t status = detail::without_last_error(cudaGetDevice(&ordinal)))
      return status;
    if (const cudaError_t status = detail::without_last_error(cudaSetDevice(ordinal)))
      return status;
    return read_id(nullptr, id);
  }
};

}  // namespace blockfit::detail
