// Kernels of bench/pixel_kernels.json, as one would write them in C for speed: in integers where that
// is exact, with restrict pointers, and with no test for an edge. Each computes one row.
// Results are rounded to the nearest integer, ties to even, and clamped to their format.

#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef float f32;
typedef _Float16 f16;

#define KERNEL(name, In, Out, ...)                                                        \
    void name(Out *restrict out, const In *restrict xs, const In *restrict ys,            \
              const In *restrict zs, ptrdiff_t stride, ptrdiff_t width) {                 \
        for (ptrdiff_t i = 0; i < width; i++) {                                           \
            In x = xs[i], y = ys[i], z = zs[i];                                           \
            out[i] = ({ __VA_ARGS__; });                                                  \
        }                                                                                 \
    }
#define AT(dx, dy) xs[i + (dx) + (dy) * stride]
#define MIN(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); (__typeof__(a_))(a_ < b_ ? a_ : b_); })
#define MAX(a, b) ({ __auto_type c_ = (a); __auto_type d_ = (b); (__typeof__(c_))(c_ > d_ ? c_ : d_); })
#define WINDOW(radius) \
    for (int dy = -radius; dy <= radius; dy++) _Pragma("unroll") for (int dx = -radius; dx <= radius; dx++)

static inline u8 clamped(int16_t value) { return value < 0 ? 0 : value > 255 ? 255 : value; }

static inline int rounded(float value, float peak) {
    return (int)__builtin_roundevenf(__builtin_fminf(__builtin_fmaxf(value, 0), peak));
}

#define SHIFTED(Type, value, bits) \
    ({ Type v_ = (value); (Type)(v_ + (1 << (bits - 1)) - 1 + (v_ >> bits & 1)) >> bits; })
#define DISTANCE(Type, a, b) ((Type)(a > b ? a - b : b - a))

// For an odd divisor, which leaves no ties.
static inline unsigned divided(unsigned value, unsigned divisor) { return (value + divisor / 2) / divisor; }

// The C library's would keep the loop from being vectorized. This has the degree and the range of Raddle's.
static inline float exponential(float x) {
    x = __builtin_fminf(__builtin_fmaxf(x, -104), 89);
    float n = __builtin_roundevenf(x * 1.44269504f);
    float r = x - n * 0.693359375f + n * 2.12194440e-4f;
    float p = 1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720))))));
    int half = (int)n >> 1;
    union { int32_t bits; float value; } a = {(half + 127) << 23}, b = {((int)n - half + 127) << 23};
    return p * a.value * b.value;
}

#define MEDIAN(a, b, c) ({ __auto_type l_ = MIN(a, b); __auto_type h_ = MAX(a, b); __auto_type m_ = MIN(h_, c); MAX(l_, m_); })
#define MEDIAN3(Type)                                                   \
    Type low[3], middle[3], high[3];                                    \
    for (int row = 0; row < 3; row++) {                                 \
        Type a = AT(-1, row - 1), b = AT(0, row - 1), c = AT(1, row - 1); \
        Type less = MIN(a, b), more = MAX(a, b), rest = MIN(more, c);   \
        high[row] = MAX(more, c);                                       \
        low[row] = MIN(less, rest);                                     \
        middle[row] = MAX(less, rest);                                  \
    }                                                                   \
    Type lows = MAX(low[0], low[1]), highs = MIN(high[0], high[1]);     \
    lows = MAX(lows, low[2]), highs = MIN(highs, high[2]);              \
    Type middles = MEDIAN(middle[0], middle[1], middle[2]);             \
    MEDIAN(lows, middles, highs)

#define BINOMIAL3(Type)                                                                           \
    SHIFTED(Type, AT(-1, -1) + 2 * AT(0, -1) + AT(1, -1) + 2 * AT(-1, 0) + 4 * x + 2 * AT(1, 0) + \
            AT(-1, 1) + 2 * AT(0, 1) + AT(1, 1), 4)

KERNEL(diff_u8, u8, u8, clamped(x - y + 128))
KERNEL(mix_u8, u8, u8, SHIFTED(u16, 3 * x + y, 2))
KERNEL(motion_mask_u8, u8, u8, DISTANCE(u8, x, y) > 12 ? 255 : 0)
KERNEL(unsharp_u16, u16, u16, rounded((x - y) * 0.6f + x, 65535))
KERNEL(mask_merge_u16, u16, u16, rounded((float)(y - x) * z / 65535 + x, 65535))
KERNEL(expand_u8_to_f32, u8, f32, (x - 16) / 219.f)
KERNEL(blend_f32, f32, f32, x * 0.7f + y * 0.3f)
KERNEL(avg3_u8, u8, u8, divided(x + y + z, 3))
KERNEL(absdiff_u16, u16, u16, __builtin_abs(x - y))
KERNEL(screen_u8, u8, u8, 255 - divided((255 - x) * (255 - y), 255))
KERNEL(nearest_u10, u16, u16, u16 near = DISTANCE(u16, x, y) < DISTANCE(u16, x, z) ? y : z; MIN(near, (u16)1023))
KERNEL(to8_u16, u16, u8, divided(x, 257))
KERNEL(half_mix, f16, f16, (float)x * 0.25f + (float)y * 0.75f)
KERNEL(luma_u8, u8, u8, SHIFTED(uint32_t, x * 6966 + y * 23436 + z * 2366, 15))

KERNEL(saturation_u8, u8, u8, rounded(__builtin_sqrtf((x - 128) * (x - 128) + (y - 128) * (y - 128)) * 2, 255))
KERNEL(geomean_u16, u16, u16, rounded(__builtin_sqrtf((float)x * y), 65535))
KERNEL(sigmoid_f32, f32, f32, 1 / (1 + exponential((0.5f - x) * 8)))
KERNEL(bilateral3_f32, f32, f32, float sum = 0, weights = 0; _Pragma("unroll") WINDOW(1) {
    float difference = AT(dx, dy) - x, weight = exponential(difference * difference * -200);
    weights += weight, sum += weight * AT(dx, dy);
} sum / weights)

KERNEL(binomial3_u8, u8, u8, BINOMIAL3(u16))
KERNEL(binomial3_u16, u16, u16, BINOMIAL3(uint32_t))
KERNEL(box5_u8, u8, u8, u16 sum = 0; _Pragma("unroll") WINDOW(2) sum += AT(dx, dy); (u16)(sum + 12) / 25)
KERNEL(sobel_u16, u16, u16,
       float gx = AT(1, -1) - AT(-1, -1) + 2 * (AT(1, 0) - AT(-1, 0)) + AT(1, 1) - AT(-1, 1);
       float gy = AT(-1, 1) - AT(-1, -1) + 2 * (AT(0, 1) - AT(0, -1)) + AT(1, 1) - AT(1, -1);
       rounded(__builtin_sqrtf(gx * gx + gy * gy), 65535))
KERNEL(median3_u8, u8, u8, MEDIAN3(u8))
KERNEL(median3_f32, f32, f32, MEDIAN3(f32))
KERNEL(sharpen_u8, u8, u8, clamped(5 * x - AT(-1, 0) - AT(1, 0) - AT(0, -1) - AT(0, 1)))
KERNEL(hblur9_u16, u16, u16, unsigned sum = 0; for (int dx = -4; dx <= 4; dx++) sum += AT(dx, 0); divided(sum, 9))
KERNEL(vblur9_f32, f32, f32, float sum = AT(0, -4); for (int dy = -3; dy <= 4; dy++) sum += AT(0, dy); sum / 9)
KERNEL(dilate5_u8, u8, u8, u8 most = 0; _Pragma("unroll") WINDOW(2) most = MAX(most, AT(dx, dy)); most)
