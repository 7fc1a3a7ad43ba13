extern "C" __global__ void __launch_bounds__(256)
saxpy(float a, const float4* __restrict__ x, const float4* __restrict__ y, float4* __restrict__ out, unsigned n) {
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) {
        float4 p = x[i], q = y[i];
        out[i] = make_float4(a * p.x + q.x, a * p.y + q.y, a * p.z + q.z, a * p.w + q.w);
    }
}
