#include <cuda_bf16.h>

constexpr int HEAD = 128, HALF = HEAD / 2;

extern "C" __global__ void rope(const __nv_bfloat16* __restrict__ queries, const unsigned* __restrict__ positions,
        __nv_bfloat16* __restrict__ out, int heads, float base) {
    int token = blockIdx.x, pair = threadIdx.x;
    float frequency = powf(base, -(float)pair / HALF), sine, cosine;
    sincosf(positions[token] * frequency, &sine, &cosine);
    for (int head = threadIdx.y; head < heads; head += 4) {
        int i = (token * heads + head) * HEAD + pair;
        float a = __bfloat162float(queries[i]), b = __bfloat162float(queries[i + HALF]);
        out[i] = __float2bfloat16(a * cosine - b * sine);
        out[i + HALF] = __float2bfloat16(a * sine + b * cosine);
    }
}
