extern "C" __global__ void __launch_bounds__(256)
spmv(const int* __restrict__ starts, const int* __restrict__ columns, const float* __restrict__ values,
     const float* __restrict__ x, float* __restrict__ y, unsigned rows) {
    unsigned thread = blockIdx.x * 256 + threadIdx.x, row = thread / 8, lane = thread % 8;
    float sum = 0;
    if (row < rows) {
        // nvcc makes a slower loop for `int`.
        unsigned end = starts[row + 1];
        for (unsigned j = starts[row] + lane; j < end; j += 8) sum += values[j] * x[columns[j]];
    }
#pragma unroll
    for (int mask = 4; mask > 0; mask /= 2) sum += __shfl_xor_sync(~0u, sum, mask);
    if (row < rows && lane == 0) y[row] = sum;
}
