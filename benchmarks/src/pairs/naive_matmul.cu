extern "C" __global__ void naive_matmul(const float* __restrict__ a, const float* __restrict__ b,
        float* __restrict__ c, int rows, int columns, int depth) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= columns || y >= rows) return;
    float sum = 0;
    for (int k = 0; k < depth; k++) sum += a[y * depth + k] * b[k * columns + x];
    c[y * columns + x] = sum;
}
