#pragma once

#include <blockfit/detail/backend/cuda.hpp>
#include <blockfit/detail/dispatch/failures.hpp>
#include <blockfit/detail/support/unloadable.hpp>
#include <blockfit/detail/tuned_graph.hpp>
#include <blockfit/detail/tuning/graph_capture.hpp>
#include <blockfit/detail/tuning/graph_tuner.hpp>

namespace blockfit::detail {

BLOCKFIT_PER_LIBRARY BLOCKFIT_COLD inline cudaError_t refuse_step(cudaError_t status,
                                                                  std::string& why) {
  if (status == cudaErrorInvalidConfiguration) return detail::refuse_all_banned(why);
  const char* advice = detail::advice_for(status);
  if (status == cudaErrorIllegalState) advice = "its stream is capturing already";
  if (status == cudaErrorStreamCaptureUnjoined)
    advice = "the step forked a stream, and did not join it. Make the first stream wait for it";
  if (status == cudaErrorStreamCaptureInvalidated)
    advice =
        "the step made a call that cannot be captured, such as cudaMalloc or a wait for the GPU";
  const runtime_api& cuda = cuda_runtime::api();
  return detail::fail(why, status, "{} ({}: {}).",
                      {advice, cuda.status_name(status), cuda.status_text(status)});
}

BLOCKFIT_COLD_BODY cudaError_t capture_step(cudaStream_t stream, const std::function<void()>& step,
                                            std::shared_ptr<graph_tuner>& graph, std::string& why) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's own constant
  if (stream == cudaStreamLegacy) {
    return detail::fail(why, cudaErrorStreamCaptureUnsupported,
                        "the default stream cannot be captured. Create a stream, and launch the "
                        "step's work on that.");
  }
  std::uint64_t context = 0;
  if (const cudaError_t status = cuda_contexts::current_id(context))
    return detail::refuse_step(status, why);
  graph_capture capture{stream, context};
  if (const cudaError_t status = capture.begin()) return detail::refuse_step(status, why);
  step();
  cudaGraph_t captured = nullptr;
  if (const cudaError_t status = capture.end(captured)) return detail::refuse_step(status, why);
  graph = detail::share(new graph_tuner{captured, context, std::move(capture.sites)});
  const cudaError_t status = graph->instantiate();
  return status == cudaSuccess ? status : detail::refuse_step(status, why);
}

BLOCKFIT_BODY cudaError_t replay_step(graph_tuner* graph, cudaStream_t stream, std::string& why) {
  if (graph == nullptr)
    return detail::fail(why, cudaErrorInvalidValue, "it has been moved from, and holds no graph.");
  const cudaError_t status = graph->launch(stream);
  return status == cudaSuccess ? status : detail::refuse_step(status, why);
}

BLOCKFIT_BODY bool step_is_settled(const graph_tuner* graph) {
  return graph == nullptr || graph->is_settled();
}

BLOCKFIT_COLD_BODY std::string explain_step(const graph_tuner* graph) {
  return graph != nullptr ? graph->explain() : "It has been moved from, and holds no graph.\n";
}

}  // namespace blockfit::detail
