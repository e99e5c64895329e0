/* SPDX-License-Identifier: GPL-2.0 */
/* One sample of 'top': on the screen, as plain text, or as JSON. */
#ifndef RINGCTL_BOARD_H
#define RINGCTL_BOARD_H

#include "client/flows.h"
#include "client/rates.h"
#include "output/screen.h"

struct board {
	struct text time;
	struct rates rates;
	struct ranking ranking;
	u64 ranking_age;		/* ms */
	const char *ranking_fault;	/* why there is none, or NULL */

	/* The viewer's choices. */
	enum rates_order order;
	bool services_only;
	long scroll;			/* rows; drawing keeps it in range */
	long page;			/* how many were last drawn */
};

void board_draw(struct board *board, struct screen *screen);
void board_print(const struct board *board);
void board_print_json(const struct board *board);

#endif
