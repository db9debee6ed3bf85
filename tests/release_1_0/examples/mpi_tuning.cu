// One rank tunes, and every rank ends with its choice: mpirun -n 4 mpi_tuning
#include <mpi.h>

#include <blockfit/tune.hpp>
#include <string>

#include "add_one.cuh"
#include "support.hpp"

void agree_on_a_plan() {
  int rank = 0;
  int gpus = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  example::check(cudaGetDeviceCount(&gpus));
  example::check(cudaSetDevice(rank % gpus));
  constexpr std::size_t n = 1'000'000;
  const auto work = blockfit::elements(n);
  const example::device_array<float> data{n};
  const blockfit::tuner tuner{kernel};
  MPI_Barrier(MPI_COMM_WORLD);  // ranks that share a GPU must be quiet while one measures

  // [ranks]
  std::string results;
  if (rank == 0) {
    tuner.tune(work, nullptr, [&](const auto& plan) { plan.launch(nullptr, data.data(), n); });
    results = tuner.export_results();
  }
  int length = static_cast<int>(results.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD);
  results.resize(static_cast<std::size_t>(length));
  MPI_Bcast(results.data(), length, MPI_CHAR, 0, MPI_COMM_WORLD);
  tuner.import_results(results);
  tuner.freeze();
  // [end]

  const int mine = tuner.plan(work).block_size();
  int first = mine;
  MPI_Bcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const std::string source = tuner.explain(work).policy;
  if (mine != first || source.find("stored") == std::string::npos) {
    throw std::runtime_error{
        "a rank did not take the first one's result: is its GPU of another model?"};
  }
  data.fill_bytes(0);
  tuner.launch(work, nullptr, data.data(), n);
  example::expect_near(data.read(), std::vector<float>(n, 1), 0);
  std::printf("Rank %d ran %d threads, chosen by %s.\n", rank, mine, source.c_str());
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  const int status = example::run_on_gpu(agree_on_a_plan);
  if (status == 1) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return status;
}
