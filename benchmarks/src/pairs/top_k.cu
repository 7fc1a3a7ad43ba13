struct Candidate {
    float score;
    unsigned expert;
};

__device__ Candidate better(Candidate a, Candidate b) {
    return b.score > a.score || (b.score == a.score && b.expert < a.expert) ? b : a;
}

extern "C" __global__ void top_k(const float* __restrict__ scores, unsigned* __restrict__ chosen, int tokens, int k) {
    int token = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (token >= tokens) return;
    Candidate mine[8];
    for (int j = 0; j < 8; j++) {
        int expert = j * 32 + lane;
        mine[j] = {scores[token * 256 + expert], (unsigned)expert};
    }
    for (int place = 0; place < k; place++) {
        Candidate best = mine[0];
        for (int j = 1; j < 8; j++) best = better(best, mine[j]);
        for (int mask = 16; mask > 0; mask /= 2)
            best = better(best, {__shfl_xor_sync(~0u, best.score, mask), __shfl_xor_sync(~0u, best.expert, mask)});
        if (lane == 0) chosen[token * k + place] = best.expert;
        for (int j = 0; j < 8; j++)
            if (mine[j].expert == best.expert) mine[j].score = -INFINITY;
    }
}
