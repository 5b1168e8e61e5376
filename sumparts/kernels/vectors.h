/* Operations on LANES floats, or on as many 32-bit words, for the instruction set in hand.

   Kernels use these and no operators, which Microsoft's compiler lacks for vectors.
   LARGER(a, b) is NaN if b is. LOW_HALVES gives the floats whose high halves are the words' low ones.
   LOW_BITS_AS_EXPONENTS moves each float's nine lowest bits to the top. */
#if INTRINSICS == X86_INTRINSICS
#include <immintrin.h>
#if LANES == 16
typedef __m512 floats;
typedef __m512i words;
#define X86(name) _mm512_##name
#define AS_FLOATS(bits) _mm512_castsi512_ps(bits)
#define AS_WORDS(vector) _mm512_castps_si512(vector)
#define LOAD_WORDS(address) _mm512_loadu_si512(address)
#elif LANES == 8
typedef __m256 floats;
typedef __m256i words;
#define X86(name) _mm256_##name
#define AS_FLOATS(bits) _mm256_castsi256_ps(bits)
#define AS_WORDS(vector) _mm256_castps_si256(vector)
#define LOAD_WORDS(address) _mm256_loadu_si256((const words *)(address))
#else
typedef __m128 floats;
typedef __m128i words;
#define X86(name) _mm_##name
#define AS_FLOATS(bits) _mm_castsi128_ps(bits)
#define AS_WORDS(vector) _mm_castps_si128(vector)
#define LOAD_WORDS(address) _mm_loadu_si128((const words *)(address))
#endif
#define REGISTERS (LANES == 16 ? 32 : 16)
#define SPLAT(value) X86(set1_ps)(value)
#define LOAD(address) X86(loadu_ps)(address)
#define STORE(address, vector) X86(storeu_ps)(address, vector)
#define ADD(a, b) X86(add_ps)(a, b)
#define MULTIPLY(a, b) X86(mul_ps)(a, b)
#define LARGER(a, b) X86(max_ps)(a, b)
#define TRUNCATED(vector) X86(cvtepi32_ps)(X86(cvttps_epi32)(vector))
#define SHIFTED(bits, places) X86(slli_epi32)(bits, places)
#if LANES > 4
#define MULTIPLY_ADD(sum, a, b) X86(fmadd_ps)(a, b, sum)
#endif

#elif INTRINSICS == NEON_INTRINSICS
#include <arm_neon.h>
typedef float32x4_t floats;
typedef uint32x4_t words;
#define REGISTERS 32
#define AS_FLOATS(bits) vreinterpretq_f32_u32(bits)
#define AS_WORDS(vector) vreinterpretq_u32_f32(vector)
#define LOAD_WORDS(address) vld1q_u32(address)
#define SPLAT(value) vdupq_n_f32(value)
#define LOAD(address) vld1q_f32(address)
#define STORE(address, vector) vst1q_f32(address, vector)
#define ADD(a, b) vaddq_f32(a, b)
#define MULTIPLY(a, b) vmulq_f32(a, b)
#define LARGER(a, b) vmaxq_f32(a, b)
#define TRUNCATED(vector) vrndq_f32(vector)
#define SHIFTED(bits, places) vshlq_n_u32(bits, places)
#define MULTIPLY_ADD(sum, a, b) vfmaq_f32(sum, a, b)

#else /* portable C */
#if LANES > 1
typedef float floats __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));
#define AS_FLOATS(bits) ((floats)(bits))
#define AS_WORDS(vector) ((words)(vector))
#define TRUNCATED(vector) __builtin_convertvector(__builtin_convertvector(vector, integers), floats)

INLINE floats larger(floats a, floats b) {
    const words is_first = (words)(a > b);
    return AS_FLOATS((is_first & AS_WORDS(a)) | (~is_first & AS_WORDS(b)));
}
#else
typedef float floats;
typedef uint32_t words;
#define AS_FLOATS(bits) float_of(bits)
#define AS_WORDS(vector) bits_of(vector)
#define TRUNCATED(vector) truncf(vector)

INLINE floats larger(floats a, floats b) { return a > b ? a : b; }
#endif

INLINE words load_words(const void *address) {
    words loaded;
    memcpy(&loaded, address, sizeof loaded);
    return loaded;
}

INLINE void store_floats(float *address, floats vector) { memcpy(address, &vector, sizeof vector); }

#define REGISTERS 32
#define LOAD_WORDS(address) load_words(address)
#define SPLAT(value) ((value) - (floats){0})
#define LOAD(address) AS_FLOATS(load_words(address))
#define STORE(address, vector) store_floats(address, vector)
#define ADD(a, b) ((a) + (b))
#define MULTIPLY(a, b) ((a) * (b))
#define LARGER(a, b) larger(a, b)
#define SHIFTED(bits, places) ((bits) << (places))
#endif

#ifndef MULTIPLY_ADD
#define MULTIPLY_ADD(sum, a, b) ADD(sum, MULTIPLY(a, b))
#endif
#define ZEROS SPLAT(0.0f)
#define LOW_HALVES(pairs) AS_FLOATS(SHIFTED(pairs, 16))
#define LOW_BITS_AS_EXPONENTS(vector) AS_FLOATS(SHIFTED(AS_WORDS(vector), 23))

#if INTRINSICS == X86_INTRINSICS && defined(__GNUC__)
#define IN_REGISTER(vector) __asm__("" : "+v"(vector)) /* or gcc loads it again for each use */
#else
#define IN_REGISTER(vector) ((void)0)
#endif

/* Finishes a sum before the next load. Or compilers load a whole row first, and spill the sums. */
#if INTRINSICS == NEON_INTRINSICS && defined(__GNUC__)
#define BEFORE_NEXT_LOAD(sum) __asm__ volatile("" : "+w"(sum) : : "memory")
#else
#define BEFORE_NEXT_LOAD(sum) ((void)0)
#endif
