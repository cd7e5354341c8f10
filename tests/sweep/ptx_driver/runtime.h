// What translated PTX needs. Every register is a u64, which holds a real as its bits.
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef __int128 s128;
typedef float f32;
typedef double f64;

enum { MISALIGNED_ADDRESS = 716, LAUNCH_FAILED = 719 };  // the driver's own codes

static u64 R_tid_x, R_ntid_x, R_ctaid_x, R_nctaid_x;
static jmp_buf fault;

#define BITS_AS(from, to, value) (((union { from given; to wanted; }){.given = (value)}).wanted)
#define to_f32(bits) BITS_AS(u32, f32, bits)
#define to_f64(bits) BITS_AS(u64, f64, bits)
#define of_f32(real) BITS_AS(f32, u32, real)
#define of_f64(real) BITS_AS(f64, u64, real)

static inline void *aligned(u64 address, u64 bytes) {
    if (address & (bytes - 1)) longjmp(fault, MISALIGNED_ADDRESS);
    return (void *)address;
}

// A whole real as an integer. PTX saturates, where C leaves it undefined.
#define SATURATED(type, real, least, most) \
    ((real) != (real) ? 0 : (real) <= (least) ? (type)(least) : (real) >= (most) ? (type)(most) : (type)(real))

static inline u32 permute(u32 low, u32 high, u32 selectors) {
    u64 bytes = (u64)high << 32 | low;
    u32 result = 0;
    for (int place = 0; place < 4; place++) {
        int selector = selectors >> 4 * place & 15;
        u8 byte = bytes >> 8 * (selector & 7);
        if (selector & 8) byte = byte & 128 ? 255 : 0;  // the byte's sign
        result |= (u32)byte << 8 * place;
    }
    return result;
}

// A signed value comes sign-extended, so that bits past its top repeat its sign.
static inline u64 extract_field(s128 value, u8 start, u8 length, int is_signed) {
    if (!length) return 0;
    if (length > 64) length = 64;
    u128 top_aligned = (u128)(value >> (start > 64 ? 64 : start)) << (128 - length);
    return is_signed ? (u64)((s128)top_aligned >> (128 - length)) : (u64)(top_aligned >> (128 - length));
}

static inline u64 insert_field(u64 field, u64 base, u8 start, u8 length) {
    if (start >= 64) return base;
    u64 mask = (length >= 64 ? ~0ull : (1ull << length) - 1) << start;
    return (base & ~mask) | (field << start & mask);
}

// Threads run one after another, and backwards, so that nothing can rely on their order.
#define LAUNCH(name, call)                                               \
    int launch_##name(u32 blocks, u32 threads, void **arguments) {       \
        int error = setjmp(fault);                                       \
        if (error) return error;                                         \
        R_nctaid_x = blocks, R_ntid_x = threads;                         \
        for (R_ctaid_x = blocks; R_ctaid_x--;)                           \
            for (R_tid_x = threads; R_tid_x--;) call;                    \
        return 0;                                                        \
    }
