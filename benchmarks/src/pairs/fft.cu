constexpr int STAGES = 9, POINTS = 1 << STAGES, THREADS = POINTS / 2;

extern "C" __global__ void fft(const float2* __restrict__ signals, const float2* __restrict__ twiddles,
        float2* __restrict__ spectra) {
    __shared__ float2 points[POINTS];
    int t = threadIdx.x, first = blockIdx.x * POINTS;
    points[__brev(t) >> (32 - STAGES)] = signals[first + t];
    points[__brev(t + THREADS) >> (32 - STAGES)] = signals[first + t + THREADS];
    __syncthreads();
#pragma unroll
    for (int stage = 0; stage < STAGES; stage++) {
        int half = 1 << stage, k = t & (half - 1), low = 2 * (t - k) + k;
        float2 even = points[low], high = points[low + half], w = twiddles[k << (STAGES - 1 - stage)];
        float2 odd = {high.x * w.x - high.y * w.y, high.x * w.y + high.y * w.x};
        points[low] = make_float2(even.x + odd.x, even.y + odd.y);
        points[low + half] = make_float2(even.x - odd.x, even.y - odd.y);
        __syncthreads();
    }
    spectra[first + t] = points[t];
    spectra[first + t + THREADS] = points[t + THREADS];
}
