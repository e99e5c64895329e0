/* SPDX-License-Identifier: GPL-2.0 */
/* The queue of records that the daemon sends to its peers. */
#ifndef _RINGLB_NEWS_H
#define _RINGLB_NEWS_H

#include "flow/record.h"

bool ringlb_news_post(struct ringlb_net *rn, const struct ringlb_record *record);
bool ringlb_news_take(struct ringlb_net *rn, struct ringlb_record *record);
void ringlb_news_clear(struct ringlb_net *rn);

#endif /* _RINGLB_NEWS_H */
