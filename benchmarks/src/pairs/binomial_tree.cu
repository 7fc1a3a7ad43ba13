constexpr int NODES = 256, THREADS = 128;

struct Put {
    float spot, strike, years, volatility;
};

extern "C" __global__ void binomial_tree(const Put* __restrict__ puts, float* __restrict__ prices, int steps,
        float rate) {
    __shared__ float levels[2 * NODES];
    Put put = puts[blockIdx.x];
    float dt = put.years / steps, jump = put.volatility * sqrtf(dt), discount = expf(-rate * dt);
    float up = (expm1f(rate * dt) - expm1f(-jump)) / (2 * sinhf(jump));
    auto exercise = [&](int level, int node) { return put.strike - put.spot * expf(jump * (2.0f * node - level)); };
    float *later = levels, *now = levels + NODES;
    for (int node = threadIdx.x; node <= steps; node += THREADS) later[node] = fmaxf(exercise(steps, node), 0);
    __syncthreads();
    for (int level = steps - 1; level >= 0; level--) {
        for (int node = threadIdx.x; node <= level; node += THREADS) {
            float hold = discount * (up * later[node + 1] + (1 - up) * later[node]);
            now[node] = fmaxf(hold, exercise(level, node));
        }
        __syncthreads();
        float* spare = later;
        later = now, now = spare;
    }
    if (threadIdx.x == 0) prices[blockIdx.x] = later[0];
}
