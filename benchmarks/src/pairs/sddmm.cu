constexpr int LANES = 8;

struct Entry {
    int row, column;
    float value;
};

extern "C" __global__ void sddmm(const Entry* __restrict__ entries, const float* __restrict__ left,
        const float* __restrict__ right, float* __restrict__ out, int n, int rank) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) / LANES, lane = threadIdx.x % LANES;
    if (i >= n) return;
    Entry entry = entries[i];
    float dot = 0;
    for (int k = lane; k < rank; k += LANES) dot += left[entry.row * rank + k] * right[entry.column * rank + k];
    unsigned team = 0xffu << (threadIdx.x & 24);
    for (int mask = LANES / 2; mask > 0; mask /= 2) dot += __shfl_xor_sync(team, dot, mask, LANES);
    if (lane == 0) out[i] = entry.value * dot;
}
