#include "problem.cuh"

namespace bench {

void* problem::allocate(index_t count, std::size_t item_bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, static_cast<std::size_t>(count) * item_bytes));
  owned_.emplace_back(data, cudaFree);
  return data;
}

const float* problem::random_floats(index_t count) {
  const std::uint64_t seed = ++seed_ << 40;
  return input<float>(count, [=] __device__(index_t i) { return unit_hash(seed + i); });
}

const float* problem::signed_floats(index_t count, float bound) {
  const std::uint64_t seed = ++seed_ << 40;
  return input<float>(count,
                      [=] __device__(index_t i) { return (2 * unit_hash(seed + i) - 1) * bound; });
}

const unsigned* problem::random_integers(index_t count, unsigned bound) {
  const std::uint64_t seed = ++seed_ << 40;
  return input<unsigned>(count, [=] __device__(index_t i) {
    return bound == 0 ? hash(seed + i) : hash(seed + i) % bound;
  });
}

void* problem::add_output(index_t count, bool is_float, int fill_byte) {
  output_ = allocate(count + guard_count, 4);
  wrong_count_ = static_cast<unsigned long long*>(allocate(1, sizeof *wrong_count_));
  output_count_ = count;
  output_is_float_ = is_float;
  output_fill_ = fill_byte;
  expected_ = static_cast<double*>(allocate(count, sizeof(double)));
  check(cudaMemset(expected_, 0, static_cast<std::size_t>(count) * sizeof(double)));
  return output_;
}

void problem::launch(const blockfit::launch_plan<>& plan, cudaStream_t stream) {
  blockfit::detail::or_raise(blockfit::detail::access::kernel_of(kernel), [&](std::string& why) {
    return blockfit::detail::launch_stored(blockfit::detail::access::data(plan),
                                           blockfit::stream_view{stream}.get(), arguments(), why);
  });
}

index_t problem::count_wrong(const blockfit::launch_plan<>& plan) {
  check(cudaMemset(output_, output_fill_, static_cast<std::size_t>(output_count_) * 4));
  unsigned* guard = static_cast<unsigned*>(output_) + output_count_;
  check(cudaMemset(guard, poison_byte, guard_count * 4));
  launch(plan, nullptr);
  const index_t compared = per_tile_ ? per_tile_(plan.tile().x) : output_count_;

  unsigned long long* wrong = wrong_count_;
  check(cudaMemset(wrong, 0, sizeof *wrong));
  const void* output = output_;
  const double* expected = expected_;
  const bool is_float = output_is_float_;
  const double allowed = is_float ? tolerance : 0;
  for_each(compared, [=] __device__(index_t i) {
    const double got = is_float ? double{static_cast<const float*>(output)[i]}
                                : static_cast<const unsigned*>(output)[i];
    if (!(fabs(got - expected[i]) <= allowed * fmax(1.0, fabs(expected[i]))))
      atomicAdd(wrong, 1ULL);
  });
  for_each(guard_count, [=] __device__(index_t i) {
    if (guard[i] != ~0U) atomicAdd(wrong, 1ULL);
  });
  unsigned long long count = 0;
  check(cudaMemcpy(&count, wrong, sizeof count, cudaMemcpyDeviceToHost));
  return static_cast<index_t>(count);
}

}  // namespace bench
