/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing a backend: every rule is a walk down a point's preference list. */
#ifndef _RINGLB_PLACE_H
#define _RINGLB_PLACE_H

#include "service/backend.h"

#define RINGLB_PROBES	3

struct ringlb_preference {
	const struct ringlb_member *member;
	u32 position;
};

u32 ringlb_point(const struct ringlb_lineup *lineup, const struct ringlb_tuple *t);
enum ringlb_verdict ringlb_verdict(const struct ringlb_lineup *lineup,
				   const struct ringlb_member *member, u32 point);
const struct ringlb_member *ringlb_choose(const struct ringlb_lineup *lineup,
					  u32 point, bool *overflow);
struct ringlb_backend *ringlb_place(const struct ringlb_lineup *lineup, u32 point);
struct ringlb_backend *ringlb_place_stateless(const struct ringlb_lineup *lineup,
					      u32 point);
unsigned int ringlb_preferences(const struct ringlb_lineup *lineup, u32 point,
				struct ringlb_preference *list, unsigned int max);
unsigned int ringlb_adopters(const struct ringlb_lineup *lineup, u32 point,
			     struct ringlb_preference *list, unsigned int max);
struct ringlb_backend *ringlb_place_after(const struct ringlb_lineup *lineup, u32 point,
					  const struct ringlb_backend *backend, u32 moves,
					  bool *untried);

#endif /* _RINGLB_PLACE_H */
