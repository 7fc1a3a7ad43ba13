#include <climits>

extern "C" __global__ void block_match(const unsigned char* __restrict__ current,
        const unsigned char* __restrict__ previous, unsigned* __restrict__ motion, int columns, int rows, int width,
        int padded, int shifts) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= columns || row >= rows) return;
    int x = 8 * column, y = 8 * row;
    unsigned least = UINT_MAX, best = 0;
    for (int dy = 0; dy < shifts; dy++)
        for (int dx = 0; dx < shifts; dx++) {
            unsigned sum = 0;
#pragma unroll
            for (int r = 0; r < 8; r++) {
                const unsigned char* now = current + ((y + r) * width + x);
                const unsigned char* before = previous + ((y + dy + r) * padded + x + dx);
                for (int c = 0; c < 8; c++) sum = __usad(now[c], before[c], sum);
            }
            if (sum < least) least = sum, best = dy << 16 | dx;
        }
    motion[row * columns + column] = best;
}
