constexpr int PARITY = 4, ORDER = 255;

using u8 = unsigned char;

extern "C" __global__ void reed_solomon(const u8* __restrict__ data, const u8* __restrict__ code,
        const u8* __restrict__ generated, u8* __restrict__ parity, int n, int shards) {
    __shared__ u8 logs[256], powers[ORDER];
    int t = threadIdx.x;
    if (t < ORDER) powers[t] = generated[t], logs[generated[t]] = t;
    __syncthreads();
    for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < n; at += gridDim.x * blockDim.x) {
        u8 sums[PARITY] = {};
        for (int shard = 0; shard < shards; shard++) {
            u8 value = data[shard * n + at];
            if (value == 0) continue;
            int log = logs[value];
            for (int k = 0; k < PARITY; k++) sums[k] ^= powers[(log + code[shard * PARITY + k]) % ORDER];
        }
        for (int k = 0; k < PARITY; k++) parity[k * n + at] = sums[k];
    }
}
