#pragma once

#include <driver_types.h>

#include <blockfit/detail/support/compiler.hpp>
#include <functional>
#include <memory>
#include <string>

// All that `tuned_graph` asks of the layers below.
namespace blockfit::detail {

class graph_tuner;

BLOCKFIT_PER_LIBRARY cudaError_t capture_step(cudaStream_t stream,
                                              const std::function<void()>& step,
                                              std::shared_ptr<graph_tuner>& graph,
                                              std::string& why);

// For these, `graph` may be null.
BLOCKFIT_PER_LIBRARY cudaError_t replay_step(graph_tuner* graph, cudaStream_t stream,
                                             std::string& why);
BLOCKFIT_PER_LIBRARY bool step_is_settled(const graph_tuner* graph);
BLOCKFIT_PER_LIBRARY std::string explain_step(const graph_tuner* graph);

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/tuned_graph.ipp>
#endif
