// Small, so that the fuzzer's changes land on headers and attributes.
__global__ void __launch_bounds__(64) seed(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = *out;
  __syncthreads();
  *out = tile[1];
}
