constexpr int CLASSES = 8, LEAF = 0xffff;

struct __align__(8) Node {
    float threshold;
    unsigned short feature, target;
};

extern "C" __global__ void forest(const Node* __restrict__ trees, const float* __restrict__ samples,
        int* __restrict__ labels, int count, int nodes, int n, int features) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float* sample = samples + i * features;
    int votes[CLASSES] = {};
    for (int t = 0; t < count; t++) {
        const Node* tree = trees + t * nodes;
        Node node = tree[0];
        while (node.feature != LEAF) node = tree[node.target + (sample[node.feature] > node.threshold)];
        votes[node.target]++;
    }
    int best = 0, most = votes[0];
    for (int k = 1; k < CLASSES; k++)
        if (votes[k] >= most) most = votes[k], best = k;
    labels[i] = best;
}
