constexpr int TILE = 128;

// A box is left, top, right and bottom.
__device__ float area(float4 box) { return (box.z - box.x) * (box.w - box.y); }

__device__ bool suppresses(float4 a, float4 b, float threshold) {
    float4 both = make_float4(fmaxf(a.x, b.x), fmaxf(a.y, b.y), fminf(a.z, b.z), fminf(a.w, b.w));
    if (!(both.x < both.z && both.y < both.w)) return false;
    float common = area(both);
    return common / (area(a) + area(b) - common) > threshold;
}

extern "C" __global__ void nms(const float4* __restrict__ boxes, uint4* __restrict__ mask, int n, float threshold) {
    __shared__ float4 tile[TILE];
    int t = threadIdx.x, i = blockIdx.x * TILE + t, row = blockIdx.y, first = row * TILE;
    if (first + t < n) tile[t] = boxes[first + t];
    __syncthreads();
    if (i >= n) return;
    float4 mine = boxes[i];
    unsigned words[4];
#pragma unroll
    for (int word = 0; word < 4; word++) {
        int start = first + 32 * word, end = min(n, start + 32);
        unsigned bits = 0;
        for (int j = max(start, i + 1); j < end; j++)
            if (suppresses(mine, tile[j - first], threshold)) bits |= 1u << (j - start);
        words[word] = bits;
    }
    mask[row * n + i] = make_uint4(words[0], words[1], words[2], words[3]);
}
