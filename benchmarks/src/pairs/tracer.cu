#include <cfloat>
#include <cmath>
#include <cstdint>

#define H __host__ __device__ inline

struct V {
    float x, y, z;
};

H V operator+(V a, V b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }

H V operator-(V a, V b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }

H V operator*(V a, V b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }

H V operator*(V a, float s) { return {a.x * s, a.y * s, a.z * s}; }

H float dot(V a, V b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

H V unit(V a) { return a * (1.f / sqrtf(dot(a, a))); }

H V vmin(V a, V b) { return {fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z)}; }

H V vmax(V a, V b) { return {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z)}; }

struct R {
    uint64_t s;

    H float next() {
        s += 0x9e3779b97f4a7c15ull;
        uint64_t z = (s ^ s >> 31) * 0xd6e8feb86659fd93ull;
        return (float)(((z ^ z >> 29) * 0xd6e8feb86659fd93ull) >> 40) / 16777216.f;
    }

    H V ball() {
        for (;;) {
            float a = next(), b = next(), c = next();
            V p = V{a, b, c} * 2.f - V{1, 1, 1};
            if (dot(p, p) < 1) return p;
        }
    }
};

struct Ray {
    V o, d;
};

struct Hit {
    float t;
    V n;
    bool front;
    uint16_t m;
};

struct Sph {
    V c;
    float r;
    uint16_t m;
    bool vis;
};

struct Mat {
    int k;
    V a;
    float f;
};

struct Node {
    int inner;
    unsigned l, r;
    V lo, hi;
};

struct Scene {
    const Sph* s;
    const Mat* m;
    const Node* n;
    unsigned nn;
};

__device__ inline bool hit(const Scene& S, const Ray& r, Hit& h) {
    float far = FLT_MAX;
    V inv{1 / r.d.x, 1 / r.d.y, 1 / r.d.z};
    unsigned st[32];
    st[0] = S.nn - 1;
    int top = 1;
    bool any = false;
    while (top > 0) {
        const Node& n = S.n[st[--top]];
        V a = (n.lo - r.o) * inv, b = (n.hi - r.o) * inv, p = vmin(a, b), f = vmax(a, b);
        if (!(fmaxf(fmaxf(fmaxf(p.x, p.y), p.z), 0.f) <= fminf(fminf(fminf(f.x, f.y), f.z), far))) continue;
        if (n.inner) {
            st[top] = n.l;
            st[top + 1] = n.r;
            top += 2;
            continue;
        }
        const Sph& s = S.s[n.l];
        V oc = r.o - s.c;
        float B = dot(oc, r.d), C = dot(oc, oc) - s.r * s.r, d = B * B - C;
        if (!s.vis || d < 0) continue;
        float q = sqrtf(d), t = -B - q;
        if (!(t >= 1e-3f && t < far)) {
            t = -B + q;
            if (!(t >= 1e-3f && t < far)) continue;
        }
        V o = (oc + r.d * t) * (1.f / s.r);
        bool fr = dot(o, r.d) < 0;
        h = {t, fr ? o : o * -1.f, fr, s.m};
        far = t;
        any = true;
    }
    return any;
}

__device__ inline bool scatter(const Mat& m, V d, const Hit& h, R& g, V& out, V& t) {
    V mi = d - h.n * (2.f * dot(d, h.n));
    t = m.a;
    switch (m.k) {
        case 0: out = unit(h.n + g.ball()); return true;
        case 1: out = unit(mi + g.ball() * m.f); return true;
        case 2: {
            float e = h.front ? 1.f / m.f : m.f, c = -dot(d, h.n), k = 1.f - e * e * (1.f - c * c), w = 1.f - c,
                  w2 = w * w;
            bool rf = k < 0 || g.next() < 0.04f + 0.96f * (w * (w2 * w2));
            out = rf ? mi : unit(d * e + h.n * (e * c - sqrtf(k)));
            t = {1, 1, 1};
            return true;
        }
        default: return false;
    }
}

extern "C" __global__ void __launch_bounds__(128)
    tracer(unsigned w, unsigned ht, unsigned sm, const Sph* __restrict__ s, const Mat* __restrict__ m,
           const Node* __restrict__ n, unsigned nn, V* __restrict__ img) {
    Scene S{s, m, n, nn};
    unsigned i = blockIdx.x * 128 + threadIdx.x;
    R g{(uint64_t)i << 24};
    float x = i % w, y = i / w;
    V sum{0, 0, 0};
    for (unsigned k = 0; k < sm; k++) {
        float u = g.next(), v = g.next();
        Ray r{{0, 0, 0}, unit({(x + u) / w - .5f, .5f - (y + v) / ht, -1})};
        V tint{1, 1, 1};
        for (int b = 0; b < 9; b++) {
            Hit h;
            if (!hit(S, r, h)) {
                sum = sum + tint * (V{.5f, .7f, 1} * (.5f + .5f * r.d.y));
                break;
            }
            V d, t;
            if (!scatter(m[h.m], r.d, h, g, d, t)) {
                sum = sum + tint * t;
                break;
            }
            tint = tint * t;
            r = {r.o + r.d * h.t, d};
        }
    }
    img[i] = sum * (1.f / sm);
}
