__device__ float uniform(unsigned left, unsigned right, unsigned key) {
#pragma unroll
    for (int round = 0; round < 10; round++) {
        unsigned high = __umulhi(left, 0xd256d193u), low = left * 0xd256d193u;
        left = high ^ key ^ right, right = low;
        key += 0x9e3779b9u;
    }
    return (left >> 8) * (1.0f / 16777216);
}

__device__ int before(int at, int size) { return at == 0 ? size - 1 : at - 1; }
__device__ int after(int at, int size) { return at + 1 == size ? 0 : at + 1; }

extern "C" __global__ void ising(const unsigned char* __restrict__ others, unsigned char* __restrict__ spins,
        int width, int height, int white, float beta, unsigned seed) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int beside = (y & 1) == white ? before(x, width) : after(x, width);
    unsigned char spin = spins[y * width + x];
    int agreeing = (others[y * width + x] == spin) + (others[y * width + beside] == spin) +
            (others[before(y, height) * width + x] == spin) + (others[after(y, height) * width + x] == spin);
    float cost = 4 * agreeing - 8;
    if (uniform(x, y, seed) < expf(-beta * cost)) spins[y * width + x] = spin ^ 1;
}
