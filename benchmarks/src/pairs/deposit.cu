// A particle's `w` is its charge.
extern "C" __global__ void deposit(const float4* __restrict__ particles, int side, float cells_per_unit,
        float* __restrict__ density, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 particle = particles[i];
    float position[3] = {particle.x, particle.y, particle.z}, weights[3][2];
    int node[3];
    for (int axis = 0; axis < 3; axis++) {
        float at = position[axis] * cells_per_unit, beyond = at - floorf(at);
        node[axis] = __float2int_rd(at), weights[axis][0] = 1 - beyond, weights[axis][1] = beyond;
    }
    for (int z = 0; z < 2; z++)
        for (int y = 0; y < 2; y++)
            for (int x = 0; x < 2; x++)
                atomicAdd(&density[((node[2] + z) * side + node[1] + y) * side + node[0] + x],
                    particle.w * weights[2][z] * weights[1][y] * weights[0][x]);
}
