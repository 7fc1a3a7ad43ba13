extern "C" __global__ void table_lookup(const float* __restrict__ keys, const float* __restrict__ values,
        const float* __restrict__ queries, float* __restrict__ out, int entries, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float query = queries[i];
    int low = 0, above = entries;
    while (low < above) {
        int middle = (low + above) >> 1;
        if (keys[middle] <= query) low = middle + 1;
        else above = middle;
    }
    if (above == 0) {
        out[i] = values[0];
    } else if (above == entries) {
        out[i] = values[above - 1];
    } else {
        float t = (query - keys[above - 1]) / (keys[above] - keys[above - 1]);
        out[i] = values[above - 1] + t * (values[above] - values[above - 1]);
    }
}
