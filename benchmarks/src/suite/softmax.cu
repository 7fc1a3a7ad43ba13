template <typename Combine>
__device__ __forceinline__ float across_block(float value, float* of_warps, Combine combine) {
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) value = combine(value, __shfl_xor_sync(~0u, value, mask));
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warps[0];
    for (int w = 1; w < 8; w++) value = combine(value, of_warps[w]);
    return value;
}

extern "C" __global__ void __launch_bounds__(256)
softmax(const float* __restrict__ input, float* __restrict__ output, unsigned width) {
    __shared__ float maxima[8], sums[8];

    // nvcc makes slower loops for `int`.
    unsigned t = threadIdx.x, start = blockIdx.x * width;
    float most = -INFINITY, sum = 0;
    for (unsigned column = t; column < width; column += 256) most = fmaxf(most, input[start + column]);
    most = across_block(most, maxima, [](float a, float b) { return fmaxf(a, b); });
    for (unsigned column = t; column < width; column += 256) sum += expf(input[start + column] - most);
    float scale = 1.0f / across_block(sum, sums, [](float a, float b) { return a + b; });
    for (unsigned column = t; column < width; column += 256)
        output[start + column] = expf(input[start + column] - most) * scale;
}
