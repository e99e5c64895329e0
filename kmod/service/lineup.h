/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_LINEUP_H
#define _RINGLB_LINEUP_H

#include "service/service.h"

void ringlb_lineup_digest(struct ringlb_lineup *lineup);
struct ringlb_lineup *ringlb_lineup_alloc(const struct ringlb_options *opts);
int ringlb_words_set(struct ringlb_words *words, const void *bytes, u16 length);
struct ringlb_lineup *ringlb_lineup_like(const struct ringlb_lineup *lineup);
struct ringlb_lineup *ringlb_lineup_clone(const struct ringlb_lineup *lineup);
int ringlb_lineup_add(struct ringlb_lineup *lineup,
		      const struct ringlb_member *member);
void ringlb_lineup_sort(struct ringlb_lineup *lineup);
int ringlb_lineup_complete(struct ringlb_lineup *lineup, const struct ringlb_lineup *running);
void ringlb_lineup_drop_rings(struct ringlb_lineup *lineup);
void ringlb_lineup_free(struct ringlb_lineup *lineup);

#endif /* _RINGLB_LINEUP_H */
