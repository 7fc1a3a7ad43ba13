struct Orbit {
    double axis, eccentricity, anomaly_at_epoch;
};

extern "C" __global__ void kepler(const Orbit* __restrict__ orbits, double2* __restrict__ positions, int n,
        double time) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Orbit orbit = orbits[i];
    double a = orbit.axis, e = orbit.eccentricity, mean = orbit.anomaly_at_epoch + time / sqrt(a * a * a);
    double anomaly = mean + copysign(0.85 * e, sin(mean)), s, c;
    double2 position = make_double2(NAN, NAN);
    for (int round = 0; round < 20; round++) {
        sincos(anomaly, &s, &c);
        double step = (anomaly - e * s - mean) / (1 - e * c);
        anomaly -= step;
        if (fabs(step) < 1e-10) {
            sincos(anomaly, &s, &c);
            position = make_double2(a * (c - e), a * sqrt(1 - e * e) * s);
            break;
        }
    }
    positions[i] = position;
}
