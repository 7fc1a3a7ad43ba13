struct Rules {
    float cohesion, alignment, separation, top_speed, dt;
};

// A boid is a position in `x` and `y`, and a velocity in `z` and `w`.
extern "C" __global__ void boids(const float4* __restrict__ flock, const int* __restrict__ starts,
        float4* __restrict__ next, int n, int side, Rules rules) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 me = flock[i];
    int x = (int)me.x, y = (int)me.y, left = max(x - 1, 0), right = min(side, x + 2), seen = 0;
    float2 centre = {0, 0}, heading = {0, 0}, push = {0, 0};
    for (int row = max(y - 1, 0); row < min(side, y + 2); row++)
        for (int j = starts[row * side + left], end = starts[row * side + right]; j < end; j++) {
            if (j == i) continue;
            float4 other = flock[j];
            float dx = other.x - me.x, dy = other.y - me.y, squared = dx * dx + dy * dy;
            if (squared < 1) {
                float strength = 1 / (squared + 0.01f);
                centre.x += dx, centre.y += dy;
                heading.x += other.z, heading.y += other.w;
                push.x -= dx * strength, push.y -= dy * strength;
                seen++;
            }
        }
    float vx = me.z, vy = me.w;
    if (seen > 0) {
        float share = 1.0f / seen;
        vx += centre.x * share * rules.cohesion + (heading.x * share - me.z) * rules.alignment;
        vy += centre.y * share * rules.cohesion + (heading.y * share - me.w) * rules.alignment;
        vx += push.x * rules.separation, vy += push.y * rules.separation;
    }
    float speed = sqrtf(vx * vx + vy * vy);
    if (speed > rules.top_speed) {
        float scale = rules.top_speed / speed;
        vx *= scale, vy *= scale;
    }
    next[i] = make_float4(me.x + vx * rules.dt, me.y + vy * rules.dt, vx, vy);
}
