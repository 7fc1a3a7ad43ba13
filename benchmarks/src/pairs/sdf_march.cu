constexpr int STEPS = 64, SPHERE = 0, CUBE = 1;

struct Shape {
    float3 centre;
    float size;
    int kind;
};

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float factor) { return {a.x * factor, a.y * factor, a.z * factor}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float length(float3 a) { return sqrtf(dot(a, a)); }
__device__ float3 normalised(float3 a) { return a * (1 / length(a)); }

__device__ float distance_to(const Shape& shape, float3 point) {
    float3 p = point - shape.centre;
    float size = shape.size;
    if (shape.kind == SPHERE) return length(p) - size;
    if (shape.kind == CUBE)
        return length({fmaxf(fabsf(p.x) - size, 0), fmaxf(fabsf(p.y) - size, 0), fmaxf(fabsf(p.z) - size, 0)}) - 0.1f;
    float radial = sqrtf(p.x * p.x + p.y * p.y) - size;
    return sqrtf(radial * radial + p.z * p.z) - 0.15f;
}

__device__ float field(const Shape* __restrict__ shapes, int count, float3 point) {
    float nearest = point.y + 1.5f;
    for (int k = 0; k < count; k++) {
        float distance = distance_to(shapes[k], point), overlap = fmaxf(0.25f - fabsf(nearest - distance), 0);
        nearest = fminf(nearest, distance) - overlap * overlap;
    }
    return nearest;
}

extern "C" __global__ void sdf_march(const Shape* __restrict__ shapes, float* __restrict__ image, int count,
        int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float3 direction = normalised({x - 0.5f * width, 0.5f * height - y, (float)height}), point;
    float travelled = 0, shade = 0;
    bool hit = false;
    for (int steps = 0; steps < STEPS && travelled < 20; steps++) {
        point = direction * travelled;
        float distance = field(shapes, count, point);
        if (distance < 1e-3f) {
            hit = true;
            break;
        }
        travelled += distance;
    }
    if (hit) {
        auto slope = [&](float3 step) {
            return field(shapes, count, point + step) - field(shapes, count, point - step);
        };
        float3 normal = normalised({slope({0.01f, 0, 0}), slope({0, 0.01f, 0}), slope({0, 0, 0.01f})});
        shade = 0.1f + 0.9f * fmaxf(dot(normal, {0.48f, 0.64f, -0.6f}), 0);
    }
    image[y * width + x] = shade;
}
