// Ranks warm up a step that ends in a collective, first each for itself and then sharing the
// search: mpirun -n 4 mpi_tuning
#include <mpi.h>

#include <blockfit/tune.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "add_one.cuh"
#include "support.hpp"

// [vote]
bool on_all_ranks(bool here) {
  int all = here ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  return all != 0;
}
// [end]

// [exchange]
std::string texts_of_all_ranks(const std::string& own) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int length = static_cast<int>(own.size());
  std::vector<int> lengths(static_cast<std::size_t>(ranks));
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string all(static_cast<std::size_t>(starts.back()), '\0');
  MPI_Allgatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                 MPI_COMM_WORLD);
  return all;
}
// [end]

bool is_same_on_all_ranks(int own) {
  int first = own;
  MPI_Bcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return on_all_ranks(own == first);
}

void warm_up_together(int rank, bool shares_search) {
  constexpr std::size_t n = 1'000'000;
  const auto work = blockfit::elements(n);
  const example::device_array<float> data{n};
  const blockfit::tuner tuner{kernel};
  cudaStream_t stream = nullptr;
  int steps = 0;
  const auto step = [&] {
    tuner.launch(work, stream, data.data(), n);
    MPI_Barrier(MPI_COMM_WORLD);
    ++steps;
  };

  // [ranks]
  blockfit::warm_up_options options;
  options.vote = on_all_ranks;
  if (shares_search) options.exchange = texts_of_all_ranks;
  const bool has_settled = blockfit::warm_up(stream, step, options);
  // [end]

  const int block_size = tuner.best(work).block_size();
  if (!has_settled || !is_same_on_all_ranks(steps))
    throw std::runtime_error{"the ranks did not settle together"};
  if (shares_search && !is_same_on_all_ranks(block_size))
    throw std::runtime_error{"the ranks chose differently: are their GPUs of one model?"};
  example::expect_near(data.read(), std::vector<float>(n, static_cast<float>(steps)), 0);
  std::printf("Rank %d chose %d threads in %d steps, %s.\n", rank, block_size, steps,
              shares_search ? "sharing the search" : "searching alone");
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  const int status = example::run_on_gpu([] {
    int rank = 0;
    int gpus = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    example::check(cudaGetDeviceCount(&gpus));
    example::check(cudaSetDevice(rank % gpus));
    for (const bool shares_search : {false, true}) warm_up_together(rank, shares_search);
  });
  if (status == 1) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return status;
}
