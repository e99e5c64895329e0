// SPDX-License-Identifier: GPL-2.0
#include "import/weights.h"

#include <sys/param.h>

/* Any service may have this many vnodes; a large one, the default for each backend. */
#define SMALL_RING	(1 << 18)

struct summary {
	u64 sum;
	u32 least;	/* of those above 0 */
	u32 most;
	u32 divisor;
	size_t count;	/* likewise */
};

static u32 common_divisor(u32 a, u32 b)
{
	while (b) {
		u32 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static struct summary summarise(const u32 *weights, size_t count)
{
	struct summary summary = { .least = UINT32_MAX };

	for (size_t i = 0; i < count; i++) {
		if (!weights[i])
			continue;
		summary.sum += weights[i];
		summary.least = MIN(summary.least, weights[i]);
		summary.most = MAX(summary.most, weights[i]);
		summary.divisor = common_divisor(summary.divisor, weights[i]);
		summary.count++;
	}
	return summary;
}

/* No weight falls to 0, which would stop its traffic. */
static void divide(u32 *weights, size_t count, u64 divisor)
{
	for (size_t i = 0; i < count; i++)
		if (weights[i])
			weights[i] = MAX(1, (weights[i] + divisor / 2) / divisor);
}

enum fit weights_fit(u32 *weights, size_t count, u32 *vnodes)
{
	struct summary summary = summarise(weights, count);
	u64 budget = MAX(SMALL_RING, summary.count * RINGLB_DEFAULT_VNODES);
	enum fit fit = FIT_UNCHANGED;

	*vnodes = RINGLB_DEFAULT_VNODES;
	if (!summary.sum)
		return fit;

	if (summary.divisor > 1 && (summary.least > RINGLB_DEFAULT_VNODES || summary.sum > budget ||
				    summary.most > RINGLB_MAX_WEIGHT)) {
		divide(weights, count, summary.divisor);
		summary = summarise(weights, count);
		fit = FIT_DIVIDED;
	}
	/* Rounding adds less than 1 to each weight, so leave room for that. */
	if (summary.sum > budget || summary.most > RINGLB_MAX_WEIGHT) {
		divide(weights, count, MAX(howmany(summary.sum, budget - summary.count),
					   howmany(summary.most, RINGLB_MAX_WEIGHT)));
		summary = summarise(weights, count);
		fit = FIT_ROUNDED;
	}
	/* The lightest backend gets about as many vnodes as weight 1 usually does. */
	*vnodes = MIN(howmany(RINGLB_DEFAULT_VNODES, summary.least), budget / summary.sum);
	return fit;
}
