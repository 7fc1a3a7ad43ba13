// Gives every thread the result. Each call has `partial` to itself, so one barrier is enough.
template <class Combine>
__device__ float block_reduce(float value, float* partial, Combine combine) {
    for (int mask = 16; mask > 0; mask /= 2) value = combine(value, __shfl_xor_sync(~0u, value, mask));
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    __syncthreads();
    value = partial[0];
    for (int warp = 1; warp < 8; warp++) value = combine(value, partial[warp]);
    return value;
}

extern "C" __global__ void cross_entropy(const float* __restrict__ logits, const int* __restrict__ labels,
        float* __restrict__ losses, int classes, float smoothing) {
    __shared__ float partial[3][8];
    int sample = blockIdx.x;
    const float* row = logits + sample * classes;
    float greatest = -INFINITY, exponentials = 0.0f, total = 0.0f;
    for (int k = threadIdx.x; k < classes; k += 256) greatest = fmaxf(greatest, row[k]);
    greatest = block_reduce(greatest, partial[0], [](float a, float b) { return fmaxf(a, b); });
    for (int k = threadIdx.x; k < classes; k += 256) {
        float logit = row[k];
        exponentials += expf(logit - greatest);
        total += logit;
    }
    auto add = [](float a, float b) { return a + b; };
    exponentials = block_reduce(exponentials, partial[1], add);
    total = block_reduce(total, partial[2], add);
    if (threadIdx.x == 0) {
        float target = (1.0f - smoothing) * row[labels[sample]] + smoothing * total / classes;
        losses[sample] = greatest + logf(exponentials) - target;
    }
}
