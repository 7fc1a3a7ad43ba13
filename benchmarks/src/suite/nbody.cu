// What `fast::rsqrt` is. `rsqrtf` would spend three more instructions on subnormals.
__device__ __forceinline__ float fast_rsqrt(float x) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

// It is slower with `__launch_bounds__`.
extern "C" __global__ void
nbody(const float4* __restrict__ bodies, float4* __restrict__ accelerations, unsigned tiles) {
    __shared__ float4 others[256];

    unsigned t = threadIdx.x, i = blockIdx.x * 256 + t, first = blockIdx.y * tiles * 256;
    float4 me = bodies[first + i];
    float ax = 0, ay = 0, az = 0;
    for (unsigned tile = 0; tile < tiles; tile++) {
        others[t] = bodies[first + tile * 256 + t];
        __syncthreads();
#pragma unroll 32
        for (int j = 0; j < 256; j++) {
            float4 other = others[j];
            float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
            float inverse = fast_rsqrt(0.01f + dx * dx + dy * dy + dz * dz);
            float pull = other.w * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        __syncthreads();
    }
    accelerations[first + i] = make_float4(ax, ay, az, 0);
}
