extern "C" __global__ void polygon_distance(const float2* __restrict__ outline, const float2* __restrict__ points,
        float* __restrict__ distances, int edges, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float2 point = points[i];
    float least = INFINITY;
    bool inside = false;
    for (int k = 0; k < edges; k++) {
        float2 a = outline[k], b = outline[k + 1];
        float2 edge = {b.x - a.x, b.y - a.y}, offset = {point.x - a.x, point.y - a.y};
        float t = __saturatef((offset.x * edge.x + offset.y * edge.y) / (edge.x * edge.x + edge.y * edge.y));
        float2 gap = {offset.x - t * edge.x, offset.y - t * edge.y};
        least = fminf(least, gap.x * gap.x + gap.y * gap.y);
        bool a_below = a.y <= point.y, b_below = b.y <= point.y;
        float cross = edge.x * offset.y - edge.y * offset.x;
        inside ^= (a_below && !b_below && cross > 0) || (!a_below && b_below && cross < 0);
    }
    distances[i] = inside ? -sqrtf(least) : sqrtf(least);
}
