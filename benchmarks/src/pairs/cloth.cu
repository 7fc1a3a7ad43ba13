struct Physics {
    float stiffness, damping, gravity, step;
};

struct Spring {
    int dx, dy;
    float rest;
};

__device__ float3 position_of(float4 particle) { return {particle.x, particle.y, particle.z}; }
__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float factor) { return {a.x * factor, a.y * factor, a.z * factor}; }
__device__ float length(float3 a) { return sqrtf(a.x * a.x + a.y * a.y + a.z * a.z); }

extern "C" __global__ void cloth(Physics physics, const float4* __restrict__ current,
        const float4* __restrict__ previous, float4* __restrict__ next, int width, int height) {
    constexpr float SQRT_2 = 1.41421356237309505f;
    constexpr Spring SPRINGS[12] = {{-1, 0, 1.0f}, {1, 0, 1.0f}, {0, -1, 1.0f}, {0, 1, 1.0f},
                                    {-1, -1, SQRT_2}, {1, -1, SQRT_2}, {-1, 1, SQRT_2}, {1, 1, SQRT_2},
                                    {-2, 0, 2.0f}, {2, 0, 2.0f}, {0, -2, 2.0f}, {0, 2, 2.0f}};
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float4 particle = current[y * width + x];
    float3 position = position_of(particle), force = {0.0f, 0.0f, 0.0f};
#pragma unroll
    for (int k = 0; k < 12; k++) {
        int column = x + SPRINGS[k].dx, row = y + SPRINGS[k].dy;
        if (column < 0 || column >= width || row < 0 || row >= height) continue;
        float3 spring = position_of(current[row * width + column]) - position;
        force = force + spring * (physics.stiffness * (1.0f - SPRINGS[k].rest / length(spring)));
    }
    float3 acceleration = force * particle.w - make_float3(0.0f, 0.0f, physics.gravity);
    float3 drift = (position - position_of(previous[y * width + x])) * physics.damping;
    float3 moved = position + (drift + acceleration * (physics.step * physics.step));
    next[y * width + x] = make_float4(moved.x, moved.y, moved.z, particle.w);
}
