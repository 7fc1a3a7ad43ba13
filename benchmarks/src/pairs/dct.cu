__device__ float dot8(const float* values, int stride, const float4* __restrict__ cosines) {
    float4 low = cosines[0], high = cosines[1];
    float weights[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}, sum = 0.0f;
    for (int k = 0; k < 8; k++) sum += values[k * stride] * weights[k];
    return sum;
}

extern "C" __global__ void dct(const unsigned char* __restrict__ image, const float4* __restrict__ basis,
        float* __restrict__ out, int width, int height) {
    __shared__ float pixels[8 * 32], rows[8 * 32];
    unsigned x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * 32 + x, row = blockIdx.y * 8 + y;
    bool inside = column < width && row < height;
    pixels[y * 32 + x] = inside ? image[row * width + column] - 128.0f : 0.0f;
    __syncthreads();
    rows[y * 32 + x] = dot8(&pixels[y * 32 + x / 8 * 8], 1, basis + 2 * (x % 8));
    __syncthreads();
    if (inside) out[row * width + column] = dot8(&rows[x], 32, basis + 2 * y);
}
