extern "C" __global__ void __launch_bounds__(256)
histogram(const uint4* __restrict__ input, unsigned* __restrict__ counts, unsigned n) {
    __shared__ unsigned bins[256];

    unsigned t = threadIdx.x;
    bins[t] = 0;
    __syncthreads();
    for (unsigned i = blockIdx.x * 256 + t; i < n; i += gridDim.x * 256) {
        uint4 v = input[i];
        unsigned words[4] = {v.x, v.y, v.z, v.w};
#pragma unroll
        for (int w = 0; w < 4; w++) {
#pragma unroll
            for (int shift = 0; shift < 32; shift += 8) atomicAdd(&bins[words[w] >> shift & 255], 1);
        }
    }
    __syncthreads();
    atomicAdd(&counts[t], bins[t]);
}
