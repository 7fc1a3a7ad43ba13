struct Filter {
    int radius;
    float spatial, tonal;
};

extern "C" __global__ void bilateral(Filter filter, const float* __restrict__ image, float* __restrict__ out,
        int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float centre = image[y * width + x], total = 0.0f, weights = 0.0f;
    for (int dy = -filter.radius; dy <= filter.radius; dy++)
        for (int dx = -filter.radius; dx <= filter.radius; dx++) {
            int column = x + dx, row = y + dy;
            if (column < 0 || column >= width || row < 0 || row >= height) continue;
            float value = image[row * width + column], difference = value - centre;
            float weight = expf(-((dx * dx + dy * dy) * filter.spatial + difference * difference * filter.tonal));
            total += weight * value;
            weights += weight;
        }
    out[y * width + x] = total / weights;
}
