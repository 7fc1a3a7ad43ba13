struct __align__(16) Contract { float spot, strike, volatility, years; };

__device__ inline float uniform(unsigned& state) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return ((state >> 8) + 1) * (1.f / 16777216);
}

extern "C" __global__ void asian_option(const Contract* __restrict__ contracts, const unsigned* __restrict__ seeds,
        float rate, int steps, float* __restrict__ prices, int n) {
    int path = blockIdx.x * blockDim.x + threadIdx.x, i = path >> 5;
    if (i >= n) return;
    Contract contract = contracts[i];
    unsigned state = seeds[path];
    float dt = contract.years / steps, price = contract.spot, total = 0;
    float drift = (rate - 0.5f * contract.volatility * contract.volatility) * dt;
    float spread = contract.volatility * sqrtf(dt);
    for (int step = 0; step < steps; step++) {
        float radius = sqrtf(-2 * logf(uniform(state)));
        float normal = radius * cosf(6.28318531f * uniform(state));
        price *= expf(drift + spread * normal);
        total += price;
    }
    float payoffs = fmaxf(total / steps - contract.strike, 0);
    for (int apart = 16; apart > 0; apart >>= 1) payoffs += __shfl_xor_sync(~0u, payoffs, apart);
    if ((threadIdx.x & 31) == 0) prices[i] = expf(-rate * contract.years) * payoffs / 32;
}
