extern "C" __global__ void backprojection(const float* __restrict__ sinogram, const float2* __restrict__ directions,
        float* __restrict__ image, int width, int height, int views, int bins) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= width || row >= height) return;
    float x = column - 0.5f * width, y = row - 0.5f * height, sum = 0.0f;
    for (int view = 0; view < views; view++) {
        float2 direction = directions[view];
        float shadow = x * direction.x + y * direction.y + 0.5f * bins;
        if (shadow >= 0.0f && shadow < bins - 1) {
            int at = view * bins + (int)shadow;
            float left = sinogram[at], right = sinogram[at + 1];
            sum += left + (shadow - truncf(shadow)) * (right - left);
        }
    }
    image[row * width + column] = sum * 3.14159265358979324f / views;
}
