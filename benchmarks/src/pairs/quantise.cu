extern "C" __global__ void quantise(const float4* __restrict__ values, unsigned* __restrict__ out, int groups) {
    int group = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32;
    if (group >= groups) return;
    float4 mine = values[group * 32 + lane];
    float largest = fmaxf(fmaxf(fabsf(mine.x), fabsf(mine.y)), fmaxf(fabsf(mine.z), fabsf(mine.w)));
    for (int mask = 16; mask > 0; mask /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, mask));
    float inverse = largest > 0 ? 127 / largest : 0;
    reinterpret_cast<char4*>(out)[group * 33 + lane] = make_char4(__float2int_rn(mine.x * inverse),
            __float2int_rn(mine.y * inverse), __float2int_rn(mine.z * inverse), __float2int_rn(mine.w * inverse));
    if (lane == 0) out[group * 33 + 32] = __float_as_uint(largest / 127);
}
