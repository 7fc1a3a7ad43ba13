extern "C" __global__ void label_propagation(const int* __restrict__ starts, const int* __restrict__ neighbours,
        const unsigned* __restrict__ labels, unsigned* __restrict__ next, int n) {
    for (int vertex = blockIdx.x * blockDim.x + threadIdx.x; vertex < n; vertex += gridDim.x * blockDim.x) {
        int start = starts[vertex], end = starts[vertex + 1], most = 0;
        unsigned commonest = labels[vertex];
        for (int edge = start; edge < end; edge++) {
            unsigned label = labels[neighbours[edge]];
            int count = 0;
            for (int other = start; other < end; other++) count += labels[neighbours[other]] == label;
            if (count > most || (count == most && label < commonest)) most = count, commonest = label;
        }
        next[vertex] = commonest;
    }
}
