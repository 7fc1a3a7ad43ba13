struct System { float length, inverse_length, cutoff_squared; };

extern "C" __global__ void lennard_jones(const float4* __restrict__ atoms, const int* __restrict__ neighbours,
        System system, float4* __restrict__ forces, int n, int listed) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 atom = atoms[i], total = {0, 0, 0, 0};
    for (int rank = 0; rank < listed; rank++) {
        float4 other = atoms[neighbours[rank * n + i]];
        float x = atom.x - other.x, y = atom.y - other.y, z = atom.z - other.z;
        x -= system.length * rintf(x * system.inverse_length);
        y -= system.length * rintf(y * system.inverse_length);
        z -= system.length * rintf(z * system.inverse_length);
        float squared = x * x + y * y + z * z;
        if (squared < system.cutoff_squared) {
            float inverse = 1 / squared, sixth = inverse * inverse * inverse;
            float scale = 24 * inverse * sixth * (2 * sixth - 1);
            total.x += scale * x, total.y += scale * y, total.z += scale * z, total.w += 2 * sixth * (sixth - 1);
        }
    }
    forces[i] = total;
}
