extern "C" __global__ void __launch_bounds__(256)
transpose(const float* __restrict__ input, float* __restrict__ output, int width, int height) {
    __shared__ float tile[32][33];

    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
#pragma unroll
    for (int j = 0; j < 32; j += 8) {
        int x = left + tx, y = top + ty + j;
        if (x < width && y < height) tile[ty + j][tx] = input[y * width + x];
    }
    __syncthreads();
#pragma unroll
    for (int j = 0; j < 32; j += 8) {
        int x = top + tx, y = left + ty + j;
        if (x < height && y < width) output[y * height + x] = tile[tx][ty + j];
    }
}
