struct Pooling {
    int side, window, stride, pooled;

    __device__ int first(int at) const { return at < window ? 0 : (at - window) / stride + 1; }
    __device__ int end(int at) const { return min(pooled, at / stride + 1); }
};

extern "C" __global__ void pool_backward(const float* __restrict__ upstream, const int* __restrict__ chosen,
        float* __restrict__ gradients, Pooling pooling) {
    int place = blockIdx.x * blockDim.x + threadIdx.x, plane = blockIdx.y, area = pooling.side * pooling.side;
    if (place >= area) return;
    int row = place / pooling.side, column = place % pooling.side;
    int top = pooling.first(row), bottom = pooling.end(row), left = pooling.first(column), right = pooling.end(column);
    float sum = 0;
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++) {
            int window = (plane * pooling.pooled + y) * pooling.pooled + x;
            if (chosen[window] == place) sum += upstream[window];
        }
    gradients[plane * area + place] = sum;
}
