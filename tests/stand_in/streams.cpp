// Streams, captures and events.
#include <cudaTypedefs.h>

#include "state.hpp"

namespace stand_in {
namespace {

CUstream new_stream(CUcontext context, bool is_blocking) {
  return &all().streams.emplace_back(CUstream_st{context, is_blocking});
}

/// For any stream but the legacy one.
CUstream_st& resolve(cudaStream_t stream) {
  if (stream != cudaStreamPerThread) return *stream;  // NOLINT(performance-no-int-to-ptr)
  CUstream& own = all().per_thread_streams[{current_context(), std::this_thread::get_id()}];
  if (own == nullptr) own = new_stream(current_context(), true);
  return *own;
}

/// Ends every capture for which `forbids(stream)` holds, and says whether there was one.
template <class Forbids>
bool invalidate_captures(Forbids forbids) {
  bool any = false;
  for (CUstream_st& each : all().streams) {
    if (each.capture && forbids(each)) any = each.capture->is_invalidated = true;
  }
  return any;
}

bool would_join_legacy(const CUstream_st& stream) {
  return stream.is_blocking && stream.context == current_context();
}

/// The legacy stream cannot be used while a blocking stream of its context is capturing.
cudaError_t use_legacy() {
  return invalidate_captures(would_join_legacy) ? cudaErrorStreamCaptureImplicit : cudaSuccess;
}

cudaError_t synchronize(cudaStream_t stream) {
  if (is_legacy(stream)) {
    if (const cudaError_t status = use_legacy()) return status;
  } else if (auto& capture = resolve(stream).capture) {
    capture->is_invalidated = true;
    return cudaErrorStreamCaptureUnsupported;
  }
  const cudaError_t status = check_unsafe_call();
  if (status == cudaSuccess) host().finish();
  return status;
}

CUresult is_capturing(CUstream stream, CUstreamCaptureStatus* status) {
  return driver_call("is_capturing", [&] {
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (is_legacy(stream)) {  // the one call that may ask about it without ending a capture
      for (const CUstream_st& each : all().streams) {
        if (each.capture && would_join_legacy(each)) return cudaErrorStreamCaptureImplicit;
      }
    } else if (const auto& capture = resolve(stream).capture) {
      *status = capture->is_invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                        : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    }
    return cudaSuccess;
  });
}

CUresult get_contexts(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  return driver_call(nullptr, [&] {
    CUcontext found = context_of(stream);
    *context = found->owner();
    *green = found->base != nullptr ? reinterpret_cast<CUgreenCtx>(found) : nullptr;
    return is_legacy(stream) ? use_legacy() : cudaSuccess;
  });
}

CUresult get_context(CUstream stream, CUcontext* context) {
  CUgreenCtx green = nullptr;
  const CUresult status = get_contexts(stream, context, &green);
  if (green == nullptr) return status;
  *context = reinterpret_cast<CUcontext>(green);
  return host().driver_version < 13000 ? CUDA_ERROR_NOT_SUPPORTED : status;
}

CUresult exchange_mode(CUstreamCaptureMode* mode) {
  *mode = static_cast<CUstreamCaptureMode>(
      std::exchange(this_thread().capture_mode, static_cast<cudaStreamCaptureMode>(*mode)));
  return CUDA_SUCCESS;
}

CUresult create_event(CUevent* event, unsigned) {
  return driver_call("create_event", [&] {
    *event = &all().events.emplace_back(CUevent_st{current_context()->owner()});
  });
}

CUresult record(CUevent event, CUstream stream) {
  return driver_call("record", [&] {
    if (event->context != context_of(stream)->owner()) return cudaErrorInvalidResourceHandle;
    event->is_captured = !is_legacy(stream) && resolve(stream).capture;
    if (event->is_captured) return cudaSuccess;
    return enqueue(stream, [&] { return [=] { return stamp(event), 0.0; }; });
  });
}

cudaError_t state_of(CUevent event) {
  if (event->context->is_destroyed) return cudaErrorContextIsDestroyed;
  if (event->is_captured) return cudaErrorCapturedEvent;
  if (const cudaError_t status = check_unsafe_call()) return status;
  return event->has_passed ? cudaSuccess : cudaErrorNotReady;
}

CUresult elapsed(float* ms, CUevent start, CUevent stop) {
  return driver_call("elapsed", [&] {
    if (!start->is_recorded || !stop->is_recorded) return cudaErrorInvalidResourceHandle;
    *ms = static_cast<float>((stop->at_ns - start->at_ns) / 1e6);
    return state_of(start) != cudaSuccess ? state_of(start) : state_of(stop);
  });
}

cudaError_t begin_capture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  if (is_legacy(stream)) return cudaErrorStreamCaptureUnsupported;
  if (resolve(stream).capture) return cudaErrorIllegalState;
  resolve(stream).capture = {mode, std::this_thread::get_id(), &all().graphs.emplace_back()};
  return cudaSuccess;
}

cudaError_t end_capture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = nullptr;
  if (is_legacy(stream)) return cudaErrorIllegalState;
  const auto ended = std::exchange(resolve(stream).capture, std::nullopt);
  if (!ended) return cudaErrorIllegalState;
  if (ended->is_invalidated) return cudaErrorStreamCaptureInvalidated;
  *graph = ended->graph;
  ++host().live_graphs;
  return cudaSuccess;
}

CUresult get_capture(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t*, CUgraph* graph,
                     const CUgraphNode** last, const CUgraphEdgeData**, std::size_t* count) {
  const in_call guard;
  const CUresult result = is_capturing(stream, status);
  if (is_legacy(stream)) return result;
  if (const auto& capture = resolve(stream).capture) {
    *graph = capture->graph;
    *last = capture->last.data();
    *count = capture->last.size();
  }
  return result;
}

}  // namespace

void stamp(CUevent event) {
  *event = {event->context, all().clock_ns, true, false, host().finishes_at_once};
}

bool is_legacy(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy;  // NOLINT(performance-no-int-to-ptr)
}

CUcontext context_of(cudaStream_t stream) {
  return is_legacy(stream) ? current_context() : resolve(stream).context;
}

cudaError_t enqueue(cudaStream_t stream, const std::function<std::function<double()>()>& make_run,
                    const CUDA_KERNEL_NODE_PARAMS& kernel) {
  if (is_legacy(stream)) {
    if (const cudaError_t status = use_legacy()) return status;
  } else if (auto& capture = resolve(stream).capture) {
    if (capture->is_invalidated) return cudaErrorStreamCaptureInvalidated;
    const auto type = kernel.func != nullptr ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_HOST;
    capture->last = {add_node({capture->graph, type, capture->last, make_run(), kernel})};
    return cudaSuccess;
  }
  all().clock_ns += make_run()();
  return cudaSuccess;
}

cudaError_t check_unsafe_call() {
  const cudaStreamCaptureMode mine = this_thread().capture_mode;
  const auto forbids = [&](const CUstream_st& each) {
    if (!each.capture || mine == cudaStreamCaptureModeRelaxed) return false;
    return each.capture->thread == std::this_thread::get_id()
               ? each.capture->mode != cudaStreamCaptureModeRelaxed
               : each.capture->mode == cudaStreamCaptureModeGlobal &&
                     mine == cudaStreamCaptureModeGlobal;
  };
  return invalidate_captures(forbids) ? cudaErrorStreamCaptureUnsupported : cudaSuccess;
}

void machine::finish() {
  const in_call guard;
  for (CUevent_st& each : state_->events) each.has_passed = true;
}

cudaStream_t machine::stream_of_new_context(int ordinal, int sm_count) {
  const in_call guard;
  return new_stream(new_context(ordinal, sm_count), false);
}

void add_stream_entries(entry_points& entries) {
  STAND_IN_ENTRY(cuStreamIsCapturing, 10000, is_capturing);
  STAND_IN_ENTRY(cuStreamGetCaptureInfo, 12030, get_capture);
  STAND_IN_ENTRY(cuStreamBeginCapture, 10010, [](CUstream stream, CUstreamCaptureMode mode) {
    return driver_call(
        nullptr, [&] { return begin_capture(stream, static_cast<cudaStreamCaptureMode>(mode)); });
  });
  STAND_IN_ENTRY(cuStreamEndCapture, 10000, [](CUstream stream, CUgraph* graph) {
    return driver_call(nullptr, [&] { return end_capture(stream, graph); });
  });
  STAND_IN_ENTRY(cuStreamGetCtx, 9020, get_context);
  STAND_IN_ENTRY(cuStreamGetCtx, 12050, get_contexts);
  STAND_IN_ENTRY(cuThreadExchangeStreamCaptureMode, 10010, exchange_mode);
  STAND_IN_ENTRY(cuEventCreate, 2000, create_event);
  STAND_IN_ENTRY(cuEventRecord, 2000, record);
  STAND_IN_ENTRY(cuStreamWaitEvent, 3020,
                 [](CUstream, CUevent, unsigned) { return driver_call("wait", [] {}); });
  STAND_IN_ENTRY(cuEventElapsedTime, 2000, elapsed);
  STAND_IN_ENTRY(cuEventQuery, 2000, [](CUevent event) {
    return driver_call(nullptr, [&] { return state_of(event); });
  });
  STAND_IN_ENTRY(cuStreamSynchronize, 2000, [](CUstream stream) {
    return driver_call("synchronize", [&] { return synchronize(stream); });
  });
}

}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are in another style
extern "C" {

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return runtime_call(nullptr, [&] {
    *stream = new_stream(current_context(), (flags & cudaStreamNonBlocking) == 0);
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call("synchronize", [&] { return synchronize(stream); });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call("synchronize", [] {
    if (invalidate_captures(
            [](const CUstream_st& each) { return each.context == current_context(); }))
      return cudaErrorStreamCaptureUnsupported;
    return host().finish(), cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtime_call(nullptr, [&] { return begin_capture(stream, mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call(nullptr, [&] { return end_capture(stream, graph); });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
