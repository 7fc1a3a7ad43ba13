// A sample's `w` is its magnitude.
extern "C" __global__ void mri_q(const float4* __restrict__ samples, const float3* __restrict__ voxels,
        float2* __restrict__ q, int count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float3 voxel = voxels[i];
    float real = 0.0f, imaginary = 0.0f;
    for (int s = 0; s < count; s++) {
        float4 sample = samples[s];
        float sine, cosine;
        sincosf(6.28318530717958648f * (sample.x * voxel.x + sample.y * voxel.y + sample.z * voxel.z), &sine, &cosine);
        real += sample.w * cosine;
        imaginary += sample.w * sine;
    }
    q[i] = make_float2(real, imaginary);
}
