struct Affine { float rows[2][3]; };

__device__ inline float mix(float a, float b, float t) { return a + t * (b - a); }

extern "C" __global__ void bilinear(const float* __restrict__ image, Affine to_source, float* __restrict__ out,
        int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float u = to_source.rows[0][0] * x + to_source.rows[0][1] * y + to_source.rows[0][2];
    float v = to_source.rows[1][0] * x + to_source.rows[1][1] * y + to_source.rows[1][2];
    int left = (int)u, top = (int)v;
    float pixel = 0;
    if (u >= 0 && v >= 0 && left < width - 1 && top < height - 1) {
        const float* corner = image + (top * width + left);
        float across = u - left, down = v - top;
        pixel = mix(mix(corner[0], corner[1], across), mix(corner[width], corner[width + 1], across), down);
    }
    out[y * width + x] = pixel;
}
