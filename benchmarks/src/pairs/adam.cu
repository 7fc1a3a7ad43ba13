struct Moment {
    float beta, bias;

    __device__ float advance(float& average, float sample) const {
        float blended = beta * average + (1 - beta) * sample;
        average = blended;
        return blended / bias;
    }
};

struct Settings {
    Moment first, second;
    float rate, decay, epsilon, clip;
};

extern "C" __global__ void adam(const float* __restrict__ gradients, float* __restrict__ state, int n,
        Settings settings) {
    float* __restrict__ weights = state;
    float* __restrict__ means = state + n;
    float* __restrict__ squares = state + 2 * n;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float gradient = fminf(fmaxf(gradients[i], -settings.clip), settings.clip);
        float mean = settings.first.advance(means[i], gradient);
        float square = settings.second.advance(squares[i], gradient * gradient);
        float step = mean / (sqrtf(square) + settings.epsilon);
        weights[i] -= settings.rate * (step + settings.decay * weights[i]);
    }
}
