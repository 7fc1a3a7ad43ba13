extern "C" __global__ void nl_means(const float* __restrict__ image, float* __restrict__ out, int width, int height,
        int radius, float sharpness) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int pitch = width + 2 * radius + 2, centre = (y + radius + 1) * pitch + x + radius + 1;
    float mine[3][3];
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) mine[row][column] = image[centre + (row - 1) * pitch + column - 1];
    float sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            const float* other = image + (centre + dy * pitch + dx);
            float distance = 0;
            for (int row = 0; row < 3; row++)
                for (int column = 0; column < 3; column++) {
                    float apart = mine[row][column] - other[(row - 1) * pitch + column - 1];
                    distance += apart * apart;
                }
            float weight = expf(-sharpness * distance);
            sum += weight * other[0];
            total += weight;
        }
    out[y * width + x] = sum / total;
}
