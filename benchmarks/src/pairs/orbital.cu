struct Primitive {
    float exponent, weight;
};

struct Function {
    float centre[3];
    int harmonic, first, count;
};

extern "C" __global__ void orbital(const Function* __restrict__ basis, const Primitive* __restrict__ primitives,
        float* __restrict__ values, int count, int side, float spacing) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < side * side * side; i += gridDim.x * blockDim.x) {
        float px = i % side * spacing, py = i / side % side * spacing, pz = i / (side * side) * spacing, value = 0;
        for (int f = 0; f < count; f++) {
            Function function = basis[f];
            float x = px - function.centre[0], y = py - function.centre[1], z = pz - function.centre[2];
            float squared = x * x + y * y + z * z, radial = 0, angular;
            for (int p = function.first; p < function.first + function.count; p++)
                radial += primitives[p].weight * expf(-primitives[p].exponent * squared);
            switch (function.harmonic) {
                case 0: angular = 1; break;
                case 1: angular = x; break;
                case 2: angular = y; break;
                case 3: angular = z; break;
                case 4: angular = x * y; break;
                default: angular = x * x - y * y;
            }
            value += radial * angular;
        }
        values[i] = value;
    }
}
