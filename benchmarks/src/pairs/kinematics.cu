struct Link {
    float length, offset, sin_twist, cos_twist;
};

extern "C" __global__ void kinematics(const Link* __restrict__ links, const float* __restrict__ angles,
        float* __restrict__ tips, int n, int joints) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float pose[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    for (int joint = 0; joint < joints; joint++) {
        Link link = links[joint];
        float s, c;
        sincosf(angles[joint * n + i], &s, &c);
        float next[3][4] = {{c, -s * link.cos_twist, s * link.sin_twist, link.length * c},
            {s, c * link.cos_twist, -c * link.sin_twist, link.length * s},
            {0, link.sin_twist, link.cos_twist, link.offset}};
        for (int r = 0; r < 3; r++) {
            float x = pose[r][0], y = pose[r][1], z = pose[r][2], w = pose[r][3];
            for (int j = 0; j < 4; j++) pose[r][j] = x * next[0][j] + y * next[1][j] + z * next[2][j];
            pose[r][3] += w;
        }
    }
    for (int r = 0; r < 3; r++) tips[3 * i + r] = pose[r][3];
}
