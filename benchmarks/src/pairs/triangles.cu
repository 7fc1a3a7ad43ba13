extern "C" __global__ void triangles(const int* __restrict__ starts, const int* __restrict__ sources,
        const int* __restrict__ targets, unsigned* __restrict__ counts, int edges) {
    int edge = blockIdx.x * blockDim.x + threadIdx.x;
    if (edge >= edges) return;
    int source = sources[edge], target = targets[edge];
    int i = starts[source], i_end = starts[source + 1], j = starts[target], j_end = starts[target + 1];
    unsigned found = 0;
    while (i < i_end && j < j_end) {
        int a = targets[i], b = targets[j];
        if (a < b) i++;
        else if (a > b) j++;
        else i++, j++, found++;
    }
    if (found > 0) atomicAdd(&counts[source], found);
}
