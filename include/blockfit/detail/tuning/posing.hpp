#pragma once

#include <blockfit/detail/dispatch/answers.hpp>
#include <blockfit/detail/tuning/problem.hpp>
#include <string>

namespace blockfit::detail {

/// Asks the driver whatever planning needs. The snapshot must have every candidate's resources.
inline cudaError_t pose_work(answered_work& answered, posed_problem& posed, std::string& why) {
  const cudaError_t status = answered.ask_all(why);
  return status != cudaSuccess ? status : pose(answered.input(), posed, why);
}

inline cudaError_t pose_work(const snapshot& whole, const work_data& work, posed_problem& posed,
                             std::string& why) {
  answered_work answered{whole, work};
  return pose_work(answered, posed, why);
}

}  // namespace blockfit::detail
