/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which backends take new flows. A tier is the primaries, or the backups, that
 * have one health. Of the backends that have weight and do not drain, a service
 * uses the first of these tiers that is not empty:
 *
 *  1. primaries that are up;
 *  2. backups that are up. While a primary is checking they do not take over,
 *     but if they have taken over already, they wait for it to pass;
 *  3. primaries that are checking, or else backups that are;
 *  4. under 'all-down ignore', primaries that are down, or else backups: when
 *     every backend fails its check, it may be the check that is wrong.
 *     Under 'all-down backup', only backups that are down: a sorry server
 *     seldom passes the check of the real ones.
 */
#ifndef _RINGLB_SHARED_TIER_H
#define _RINGLB_SHARED_TIER_H

#include "shared/options.h"

struct ringlb_tier {
	bool backup;
	enum ringlb_health health;
};

struct ringlb_standing {
	struct ringlb_tier tier;
	u16 weight;
	bool draining;
};

/* The tiers that are not empty. It starts as all zero. */
struct ringlb_census {
	bool primaries[RINGLB_HEALTH_CHECKING + 1];
	bool backups[RINGLB_HEALTH_CHECKING + 1];
};

static inline bool ringlb_is_offered(struct ringlb_standing backend)
{
	return backend.weight && !backend.draining;
}

static inline void ringlb_census_add(struct ringlb_census *census, struct ringlb_standing backend)
{
	bool *found = backend.tier.backup ? census->backups : census->primaries;

	if (ringlb_is_offered(backend) && backend.tier.health <= RINGLB_HEALTH_CHECKING)
		found[backend.tier.health] = true;
}

/* The tier to use, given the one that was used. If none will do, the result is an empty one. */
static inline struct ringlb_tier ringlb_serving_tier(const struct ringlb_census *census,
						     enum ringlb_all_down all_down,
						     struct ringlb_tier was)
{
	const bool *primaries = census->primaries, *backups = census->backups;
	bool taken_over = was.backup && was.health == RINGLB_HEALTH_UP;

	if (primaries[RINGLB_HEALTH_UP])
		return (struct ringlb_tier){ false, RINGLB_HEALTH_UP };
	if (backups[RINGLB_HEALTH_UP] && (taken_over || !primaries[RINGLB_HEALTH_CHECKING]))
		return (struct ringlb_tier){ true, RINGLB_HEALTH_UP };
	if (primaries[RINGLB_HEALTH_CHECKING] || backups[RINGLB_HEALTH_CHECKING])
		return (struct ringlb_tier){ !primaries[RINGLB_HEALTH_CHECKING],
					     RINGLB_HEALTH_CHECKING };
	if (all_down == RINGLB_ALL_DOWN_BACKUP && backups[RINGLB_HEALTH_DOWN])
		return (struct ringlb_tier){ true, RINGLB_HEALTH_DOWN };
	if (all_down == RINGLB_ALL_DOWN_IGNORE &&
	    (primaries[RINGLB_HEALTH_DOWN] || backups[RINGLB_HEALTH_DOWN]))
		return (struct ringlb_tier){ !primaries[RINGLB_HEALTH_DOWN], RINGLB_HEALTH_DOWN };
	return (struct ringlb_tier){ was.backup, RINGLB_HEALTH_UP };
}

static inline bool ringlb_same_tier(struct ringlb_tier a, struct ringlb_tier b)
{
	return a.backup == b.backup && a.health == b.health;
}

/* Whether it takes new flows, warm-up and load aside. */
static inline bool ringlb_is_usable(struct ringlb_standing backend, struct ringlb_tier serving)
{
	return ringlb_is_offered(backend) && ringlb_same_tier(backend.tier, serving);
}

/* Whether it fails its check, and the check is believed. */
static inline bool ringlb_is_down(struct ringlb_tier backend, struct ringlb_tier serving)
{
	return backend.health == RINGLB_HEALTH_DOWN && !ringlb_same_tier(backend, serving);
}

/* Down, or a backup that is not needed. It adopts no flow, and 'on-down reset' ends its own. */
static inline bool ringlb_is_out(struct ringlb_tier backend, struct ringlb_tier serving)
{
	return ringlb_is_down(backend, serving) || (backend.backup && !serving.backup);
}

#endif /* _RINGLB_SHARED_TIER_H */
