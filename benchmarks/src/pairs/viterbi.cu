constexpr int STATES = 32;

extern "C" __global__ void viterbi(const unsigned char* __restrict__ sequences, const float* __restrict__ transitions,
        const float* __restrict__ emissions, float* __restrict__ scores, int n, int length) {
    int sequence = (blockIdx.x * blockDim.x + threadIdx.x) / 32, state = threadIdx.x % 32;
    if (sequence >= n) return;
    float incoming[STATES], score = 0;
    for (int from = 0; from < STATES; from++) incoming[from] = transitions[from * STATES + state];
    for (int at = 0; at < length; at++) {
        int symbol = sequences[sequence * length + at];
        float best = -INFINITY;
#pragma unroll
        for (int from = 0; from < STATES; from++) best = fmaxf(best, __shfl_sync(~0u, score, from) + incoming[from]);
        score = best + emissions[symbol * STATES + state];
    }
    for (int mask = 16; mask > 0; mask /= 2) score = fmaxf(score, __shfl_xor_sync(~0u, score, mask));
    if (state == 0) scores[sequence] = score;
}
