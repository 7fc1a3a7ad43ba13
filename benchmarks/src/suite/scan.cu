extern "C" __global__ void __launch_bounds__(256)
scan(const uint4* __restrict__ input, uint4* __restrict__ output, unsigned width) {
    __shared__ unsigned of_warps[8];

    unsigned t = threadIdx.x, carry = 0;
    for (unsigned tile = 0; tile < width / 256; tile++) {
        unsigned i = blockIdx.x * width + tile * 256 + t;
        uint4 v = input[i];
        v.y += v.x, v.z += v.y, v.w += v.z;
        unsigned through = v.w;
#pragma unroll
        for (unsigned distance = 1; distance < 32; distance *= 2) {
            unsigned earlier = __shfl_up_sync(~0u, through, distance);
            if (t % 32 >= distance) through += earlier;
        }
        if (t % 32 == 31) of_warps[t / 32] = through;
        __syncthreads();
        unsigned before = carry + through - v.w;
#pragma unroll
        for (unsigned w = 0; w < 8; w++) {
            unsigned sum = of_warps[w];
            if (w < t / 32) before += sum;
            carry += sum;
        }
        output[i] = make_uint4(v.x + before, v.y + before, v.z + before, v.w + before);
        __syncthreads();
    }
}
