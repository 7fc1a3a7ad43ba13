extern "C" __global__ void __launch_bounds__(256, 2)
matmul(const float4* __restrict__ a, const float4* __restrict__ b, float4* __restrict__ c, int n, int k) {
    __shared__ float4 a_tile[8][32], b_tile[8][32];

    int t = threadIdx.x, top = blockIdx.y * 128, left = blockIdx.x * 128, row = t / 16, column = t % 16;
    float sums[8][8] = {};
#pragma unroll 4
    for (int step = 0; step < k / 8; step++) {
        float4 from_a = a[(top + t / 2) * (k / 4) + step * 2 + t % 2];
        float4 from_b = b[(step * 8 + t / 32) * (n / 4) + left / 4 + t % 32];
        float parts[4] = {from_a.x, from_a.y, from_a.z, from_a.w};
#pragma unroll
        for (int i = 0; i < 4; i++) reinterpret_cast<float*>(a_tile[t % 2 * 4 + i])[t / 2] = parts[i];
        b_tile[t / 32][t % 32] = from_b;
        __syncthreads();
#pragma unroll
        for (int d = 0; d < 8; d++) {
            float4 y0 = a_tile[d][row], y1 = a_tile[d][row + 16], x0 = b_tile[d][column], x1 = b_tile[d][column + 16];
            float ys[8] = {y0.x, y0.y, y0.z, y0.w, y1.x, y1.y, y1.z, y1.w};
            float xs[8] = {x0.x, x0.y, x0.z, x0.w, x1.x, x1.y, x1.z, x1.w};
#pragma unroll
            for (int i = 0; i < 8; i++) {
#pragma unroll
                for (int j = 0; j < 8; j++) sums[i][j] += ys[i] * xs[j];
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 8; i++) {
        int at = (top + i / 4 * 64 + row * 4 + i % 4) * (n / 4) + left / 4 + column;
        c[at] = make_float4(sums[i][0], sums[i][1], sums[i][2], sums[i][3]);
        c[at + 16] = make_float4(sums[i][4], sums[i][5], sums[i][6], sums[i][7]);
    }
}
