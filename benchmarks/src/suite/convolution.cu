__constant__ float weights[7][7];

extern "C" __global__ void __launch_bounds__(256)
convolution(const float* __restrict__ input, float* __restrict__ output, int width, int height) {
    // With `unsigned` indices, this kernel takes a quarter longer.
    constexpr int RADIUS = 3, TAPS = 7, TILE = 32, PADDED = TILE + 2 * RADIUS, PIXELS = 4;
    __shared__ float tile[PADDED][PADDED];

    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
#pragma unroll
    for (int round = 0; round < (PADDED * PADDED + 255) / 256; round++) {
        int i = round * 256 + threadIdx.y * TILE + threadIdx.x;
        if (i < PADDED * PADDED) {
            int row = i / PADDED, column = i % PADDED;
            int x = min(max(left + column - RADIUS, 0), width - 1);
            int y = min(max(top + row - RADIUS, 0), height - 1);
            tile[row][column] = input[y * width + x];
        }
    }
    __syncthreads();

    int column = threadIdx.x, row = threadIdx.y * PIXELS;
    float sums[PIXELS] = {};
#pragma unroll
    for (int pixel = 0; pixel < PIXELS; pixel++) {
#pragma unroll
        for (int dy = 0; dy < TAPS; dy++) {
#pragma unroll
            for (int dx = 0; dx < TAPS; dx++) sums[pixel] += weights[dy][dx] * tile[row + pixel + dy][column + dx];
        }
    }
#pragma unroll
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        int x = left + column, y = top + row + pixel;
        if (x < width && y < height) output[y * width + x] = sums[pixel];
    }
}
