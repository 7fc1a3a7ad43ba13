extern "C" __global__ void lattice_boltzmann(const float* __restrict__ before, const unsigned char* __restrict__ walls,
        float* __restrict__ after, float omega, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    const float weights[9] = {1.f / 36, 1.f / 9, 1.f / 36, 1.f / 9, 4.f / 9, 1.f / 9, 1.f / 36, 1.f / 9, 1.f / 36};
    int columns[3] = {x + 1 == width ? 0 : x + 1, x, x == 0 ? width - 1 : x - 1};
    int rows[3] = {y + 1 == height ? 0 : y + 1, y, y == 0 ? height - 1 : y - 1};
    bool wall = walls[y * width + x];
    float f[9];
#pragma unroll
    for (int q = 0; q < 9; q++) f[q] = before[(q * height + rows[q / 3]) * width + columns[q % 3]];
    if (!wall) {
        float density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
        float ux = (f[2] + f[5] + f[8] - f[0] - f[3] - f[6]) / density;
        float uy = (f[6] + f[7] + f[8] - f[0] - f[1] - f[2]) / density;
#pragma unroll
        for (int q = 0; q < 9; q++) {
            float along = (q % 3 - 1) * ux + (q / 3 - 1) * uy;
            float shape = 1 + 3 * along + 4.5f * along * along - 1.5f * (ux * ux + uy * uy);
            f[q] += omega * (weights[q] * density * shape - f[q]);
        }
    } else {
#pragma unroll
        for (int q = 0; q < 4; q++) {
            float opposite = f[8 - q];
            f[8 - q] = f[q], f[q] = opposite;
        }
    }
#pragma unroll
    for (int q = 0; q < 9; q++) after[(q * height + y) * width + x] = f[q];
}
