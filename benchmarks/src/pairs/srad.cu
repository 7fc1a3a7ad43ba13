extern "C" __global__ void srad(const float* __restrict__ image, float* __restrict__ coefficients, int width,
        int height, float speckle) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float centre = image[y * width + x];
    float up = image[max(y - 1, 0) * width + x] - centre, down = image[min(y + 1, height - 1) * width + x] - centre;
    float left = image[y * width + max(x - 1, 0)] - centre, right = image[y * width + min(x + 1, width - 1)] - centre;
    float gradient = (up * up + down * down + left * left + right * right) / (centre * centre);
    float laplacian = (up + down + left + right) / centre;
    float mean = 1.0f + 0.25f * laplacian;
    float variation = (0.5f * gradient - laplacian * laplacian * (1.0f / 16.0f)) / (mean * mean);
    float excess = (variation - speckle) / (speckle * (1.0f + speckle));
    coefficients[y * width + x] = __saturatef(1.0f / (1.0f + excess));
}
