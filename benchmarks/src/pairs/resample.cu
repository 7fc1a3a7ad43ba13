extern "C" __global__ void resample(const float2* __restrict__ input, const float* __restrict__ filters,
        float2* __restrict__ output, int frames, int n, int taps, int up, int down) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        int time = i * down, first = time / up, phase = time % up, count = min(taps, frames - first);
        float2 sums = make_float2(0, 0);
        for (int k = 0; k < count; k++) {
            float2 frame = input[first + k];
            float tap = filters[k * up + phase];
            sums.x += tap * frame.x, sums.y += tap * frame.y;
        }
        output[i] = sums;
    }
}
