static __global__ void namesake(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = *out;
  __syncthreads();
  *out = tile[0];
}

void launch_namesake(int* out) { namesake<<<1, 64>>>(out); }
