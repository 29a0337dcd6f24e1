/* SPDX-License-Identifier: BSD-3-Clause */
/* Arithmetic on sizes and masks. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/*
 * Every thread-local variable has this, and is then reached without a call or an allocation, so
 * also from a signal handler. dlopen() has little space for such variables: together they stay a
 * few words.
 */
#define STATIC_TLS __attribute__((tls_model("initial-exec")))

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

/* Runs the body with `index` set to each bit of `mask`, lowest first. `break` works. */
#define for_each_bit(index, mask)                                                                  \
	for (uint64_t index##_left = (mask);                                                       \
	     index##_left && ((index) = lowest_bit(index##_left), true);                           \
	     index##_left &= index##_left - 1)

static inline uint64_t bit(unsigned index)
{
	return UINT64_C(1) << (index & 63);
}

/* The lowest `count` bits, for counts from 0 to 64. */
static inline uint64_t low_bits(unsigned count)
{
	return count >= 64 ? UINT64_MAX : bit(count) - 1;
}

static inline unsigned lowest_bit(uint64_t mask)
{
	return (unsigned)__builtin_ctzll(mask);
}

static inline unsigned highest_bit(uint64_t mask)
{
	return 63 - (unsigned)__builtin_clzll(mask);
}

static inline unsigned count_bits(uint64_t mask)
{
	return (unsigned)__builtin_popcountll(mask);
}

static inline bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

/* `unit` is a power of two. */
static inline uint64_t round_down(uint64_t value, uint64_t unit)
{
	return value & ~(unit - 1);
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
	return round_down(value + unit - 1, unit);
}

static inline uint64_t min64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* How much of `len` bytes from `offset` lies before the next multiple of `unit`. */
static inline uint64_t clip_to_unit(uint64_t offset, uint64_t len, uint64_t unit)
{
	return min64(len, unit - (offset & (unit - 1)));
}

/* Whether `len` bytes from `offset` lie within `limit`, without overflow. */
static inline bool fits(uint64_t offset, uint64_t len, uint64_t limit)
{
	return offset <= limit && len <= limit - offset;
}

/* Division as one multiplication. It is exact if the dividend times the divisor is below 2^63. */
struct divisor {
	uint64_t reciprocal;
};

static inline struct divisor divisor_of(unsigned value)
{
	return (struct divisor){ bit(63) / value + 1 };
}

static inline uint64_t divide(uint64_t dividend, struct divisor by)
{
	return (uint64_t)(__extension__(unsigned __int128)(dividend << 1) * by.reciprocal >> 64);
}

/* divide() for any dividend below 2^63, where it may be one too high. `by` stands for `value`. */
static inline uint64_t divide_large(uint64_t dividend, struct divisor by, uint64_t value)
{
	uint64_t quotient = divide(dividend, by);

	return quotient - (quotient * value > dividend);
}

/* A hash of `bits` bits. Multiplying by the golden ratio spreads numbers a fixed stride apart. */
static inline unsigned golden_hash(uint64_t number, unsigned bits)
{
	return (unsigned)(number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

#endif
