struct Camera {
    float3 position;
    float pitch;
};

__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// A sphere's `w` is its radius.
extern "C" __global__ void ray_cast(Camera camera, const float4* __restrict__ spheres, int* __restrict__ picture,
        int count, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float3 towards = {(x - 0.5f * width) * camera.pitch, (y - 0.5f * height) * camera.pitch, 1.0f};
    float length = sqrtf(dot(towards, towards));
    float3 origin = camera.position, direction = {towards.x / length, towards.y / length, towards.z / length};
    int nearest = -1;
    float least = INFINITY;
    for (int k = 0; k < count; k++) {
        float4 sphere = spheres[k];
        float3 offset = {sphere.x - origin.x, sphere.y - origin.y, sphere.z - origin.z};
        float along = dot(offset, direction);
        float discriminant = along * along - dot(offset, offset) + sphere.w * sphere.w;
        if (discriminant < 0.0f) continue;
        float distance = along - sqrtf(discriminant);
        if (distance > 0.0f && distance < least) least = distance, nearest = k;
    }
    picture[y * width + x] = nearest;
}
