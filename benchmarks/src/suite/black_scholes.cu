__device__ __forceinline__ float normal_below(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float polynomial = ((((1.3302745f * k - 1.8212559f) * k + 1.7814779f) * k - 0.35656378f) * k + 0.31938153f) * k;
    float tail = 0.3989423f * expf(-0.5f * d * d) * polynomial;
    return d > 0 ? 1.0f - tail : tail;
}

extern "C" __global__ void __launch_bounds__(256)
black_scholes(float rate, float volatility, const float* __restrict__ spots, const float* __restrict__ strikes,
              const float* __restrict__ years, float* __restrict__ calls, float* __restrict__ puts, unsigned n) {
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) {
        float spot = spots[i], strike = strikes[i], time = years[i];
        float spread = volatility * sqrtf(time);
        float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * time) / spread;
        float n1 = normal_below(d1), n2 = normal_below(d1 - spread);
        float discounted = strike * expf(-rate * time);
        calls[i] = spot * n1 - discounted * n2;
        puts[i] = discounted * (1.0f - n2) - spot * (1.0f - n1);
    }
}
