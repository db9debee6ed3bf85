// The input of test_inspect.py. WORSE makes one kernel fall off a cliff, and another spill.
#ifdef WORSE
constexpr int words_per_thread = 48;
constexpr int local_words = 100;
#else
constexpr int words_per_thread = 2;
constexpr int local_words = 50;
#endif

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) tiled(int* out) {
  __shared__ int tile[BLOCK_SIZE * words_per_thread + 10];
  tile[out[threadIdx.x]] = 1;
  __syncthreads();
  *out = tile[1];
}

template __global__ void tiled<64>(int*);
template __global__ void tiled<128>(int*);

extern "C" __global__ void unbounded(int* out) {
  int table[local_words];
  for (int k = 0; k < local_words; ++k) table[out[k]] = k;
  *out = table[out[1]];
}

int main() {}
