constexpr int BINS = 64, THREADS = 128;

using u64 = unsigned long long;

__device__ bool canonical(const unsigned char* __restrict__ letters, int k, u64& kmer) {
    u64 forward = 0, reverse = 0;
    for (int at = 0; at < k; at++) {
        unsigned char letter = letters[at];
        if (letter == 'N') return false;
        u64 base = letter >> 1 & 3;
        forward = forward << 2 | base;
        reverse |= (base ^ 2) << (2 * at);
    }
    kmer = min(forward, reverse);
    return true;
}

__device__ u64 hash(u64 key) {
    key = (key ^ key >> 33) * 0xff51afd7ed558ccdull;
    key = (key ^ key >> 33) * 0xc4ceb9fe1a85ec53ull;
    return key ^ key >> 33;
}

extern "C" __global__ void minhash(const unsigned char* __restrict__ reads, unsigned* __restrict__ sketches,
        int length, int k) {
    __shared__ unsigned least[BINS];
    int t = threadIdx.x;
    if (t < BINS) least[t] = ~0u;
    __syncthreads();
    const unsigned char* read = reads + blockIdx.x * length;
    for (int at = t; at < length + 1 - k; at += THREADS) {
        u64 kmer;
        if (!canonical(read + at, k, kmer)) continue;
        u64 hashed = hash(kmer);
        atomicMin(&least[hashed % BINS], (unsigned)(hashed >> 32));
    }
    __syncthreads();
    if (t < BINS) sketches[blockIdx.x * BINS + t] = least[t];
}
