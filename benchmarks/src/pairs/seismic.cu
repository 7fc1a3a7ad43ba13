constexpr int RADIUS = 4;

extern "C" __global__ void seismic(const float* __restrict__ current, const float* __restrict__ previous,
        const float* __restrict__ courant, float* __restrict__ next, int width, int height, int depth) {
    const float weights[RADIUS + 1] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int row = width + 2 * RADIUS, plane = row * (height + 2 * RADIUS), top = (y + RADIUS) * row + x + RADIUS;
    float column[2 * RADIUS + 1];
    for (int z = 0; z < 2 * RADIUS; z++) column[z + 1] = current[top + z * plane];
    for (int z = 0; z < depth; z++) {
        for (int k = 0; k < 2 * RADIUS; k++) column[k] = column[k + 1];
        column[2 * RADIUS] = current[top + (z + 2 * RADIUS) * plane];
        const float* centre = current + (top + (z + RADIUS) * plane);
        float laplacian = 3 * weights[0] * column[RADIUS];
        for (int r = 1; r <= RADIUS; r++) {
            float level = centre[-r] + centre[r] + centre[-r * row] + centre[r * row];
            laplacian += weights[r] * (level + column[RADIUS - r] + column[RADIUS + r]);
        }
        int i = (z * height + y) * width + x;
        next[i] = 2 * column[RADIUS] - previous[i] + courant[i] * laplacian;
    }
}
