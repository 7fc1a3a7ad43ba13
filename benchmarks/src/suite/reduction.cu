extern "C" __global__ void __launch_bounds__(256)
reduction(const uint4* __restrict__ input, unsigned* __restrict__ sums, unsigned n) {
    __shared__ unsigned of_warps[8];

    unsigned t = threadIdx.x, sum = 0;
    for (unsigned i = blockIdx.x * 256 + t; i < n; i += gridDim.x * 256) {
        uint4 v = input[i];
        sum += v.x + v.y + v.z + v.w;
    }
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) sum += __shfl_xor_sync(~0u, sum, mask);
    if (t % 32 == 0) of_warps[t / 32] = sum;
    __syncthreads();
    if (t == 0) {
        sum = 0;
        for (int w = 0; w < 8; w++) sum += of_warps[w];
        sums[blockIdx.x] = sum;
    }
}
