struct Rule { unsigned birth, survival; };

extern "C" __global__ void life(const unsigned char* __restrict__ cells, Rule rule, unsigned char* __restrict__ next,
        int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int neighbours = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int column = x + dx, row = y + dy;
            if ((dx != 0 || dy != 0) && column >= 0 && column < width && row >= 0 && row < height)
                neighbours += cells[row * width + column] != 0;
        }
    next[y * width + x] = ((cells[y * width + x] ? rule.survival : rule.birth) >> neighbours) & 1;
}
