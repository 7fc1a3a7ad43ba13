enum Pooling : int { SUM, MEAN, MAX };

extern "C" __global__ void embedding_bag(const float4* __restrict__ table, const int* __restrict__ offsets,
        const int* __restrict__ ids, float4* __restrict__ out, int width, int bags, Pooling pooling) {
    int feature = blockIdx.x * blockDim.x + threadIdx.x, bag = blockIdx.y * blockDim.y + threadIdx.y;
    if (feature >= width || bag >= bags) return;
    int first = offsets[bag], end = offsets[bag + 1];
    float4 a = {0.0f, 0.0f, 0.0f, 0.0f};
    if (first < end) {
        a = table[ids[first] * width + feature];
        if (pooling == MAX) {
            for (int k = first + 1; k < end; k++) {
                float4 b = table[ids[k] * width + feature];
                a = {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z), fmaxf(a.w, b.w)};
            }
        } else {
            for (int k = first + 1; k < end; k++) {
                float4 b = table[ids[k] * width + feature];
                a = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
            }
            float count = end - first;
            if (pooling == MEAN) a = {a.x / count, a.y / count, a.z / count, a.w / count};
        }
    }
    out[bag * width + feature] = a;
}
