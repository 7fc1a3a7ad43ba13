constexpr int SECTIONS = 4;

struct Section {
    float b0, b1, b2, a1, a2;
};

struct Cascade {
    Section sections[SECTIONS];
};

extern "C" __global__ void biquad(const short* __restrict__ audio, float* __restrict__ out, int channels, int frames,
        Cascade cascade) {
    int channel = blockIdx.x * blockDim.x + threadIdx.x;
    if (channel >= channels) return;
    float delayed[SECTIONS][2] = {};
    for (int frame = 0; frame < frames; frame++) {
        float x = audio[frame * channels + channel] * (1.0f / 32768);
#pragma unroll
        for (int k = 0; k < SECTIONS; k++) {
            Section s = cascade.sections[k];
            float y = s.b0 * x + delayed[k][0];
            delayed[k][0] = s.b1 * x + delayed[k][1] - s.a1 * y;
            delayed[k][1] = s.b2 * x - s.a2 * y;
            x = y;
        }
        out[frame * channels + channel] = x;
    }
}
