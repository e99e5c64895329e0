// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <sys/param.h>

#include "cli.h"
#include "model/grammar.h"
#include "output/board.h"
#include "output/human.h"
#include "syntax/value.h"

#define INTERVAL_MS		1000
#define LEAST_INTERVAL_MS	100
/* Ranking the clients walks the whole table, so it rests for this many times as long. */
#define RANKING_REST		20

struct top {
	struct cli *cli;
	struct filter filter;
	u32 interval;
	u32 count;		/* samples still to come; 0 for no end */

	struct snapshot snapshot;
	u64 read_at;		/* ms, as are these two */
	u64 ranked_at;
	u64 ranking_due;
	struct board board;
	struct screen *screen;	/* NULL for plain samples */
};

static const char *only_service(const struct top *top)
{
	return *top->filter.service ? top->filter.service : NULL;
}

static int parse(struct words *words, struct top *top)
{
	static const char *const keywords[] = { "interval", "count", NULL };
	u64 seen = 0;

	if (words_lead_with_name(words, keywords) && parse_service_name(words, top->filter.service))
		return -1;
	while (words_peek(words)) {
		int keyword = words_choose_once(words, "a setting of 'top'", keywords, &seen);

		if (keyword < 0 || (keyword ? parse_number(words, 1, UINT32_MAX, &top->count) :
					      parse_duration(words, LEAST_INTERVAL_MS, &top->interval)))
			return -1;
	}
	return 0;
}

/* While the module is away, the terminal is the user's again, to be told so. */
static int read_counters(struct top *top, struct snapshot *snapshot)
{
	int result;

	if (!client_read(top->cli->client, only_service(top), snapshot, &top->cli->err))
		return 0;
	if (top->screen)
		screen_leave(top->screen);
	result = cli_poll(top->cli, only_service(top), snapshot);
	if (top->screen)
		screen_enter(top->screen);
	return result;
}

/* The rates are worth showing even where the clients cannot be. */
static void rank_clients(struct top *top)
{
	struct board *board = &top->board;
	u64 start = now_ms();
	struct error err;

	if (start >= top->ranking_due) {
		board->ranking_fault = NULL;
		if (client_ranking(top->cli->client, &top->filter, &board->ranking, &err))
			board->ranking_fault = err.number == EPERM ? "only root may see them" :
					       err.number == EOPNOTSUPP ? "the module is too old" :
					       strerror(err.number);
		top->ranked_at = now_ms();
		top->ranking_due = top->ranked_at + RANKING_REST * (top->ranked_at - start);
	}
	board->ranking_age = now_ms() - top->ranked_at;
}

static int take_sample(struct top *top)
{
	struct snapshot before = top->snapshot, after;
	u64 now;

	if (read_counters(top, &after))
		return -1;
	/* The read waits through a reload of the module. */
	now = now_ms();
	top->snapshot = after;
	top->board.time = timestamp();
	rates_free(&top->board.rates);
	rates_make(&top->board.rates, &before, &top->snapshot,
		   (double)MAX(now - top->read_at, 1) / 1000);
	rates_sort(&top->board.rates, top->board.order);
	top->read_at = now;
	config_free(&before.config);
	rank_clients(top);
	return 0;
}

static int time_left(const struct top *top)
{
	u64 due = top->read_at + top->interval, now = now_ms();

	return due > now ? (int)(due - now) : 0;
}

static bool was_last(struct top *top)
{
	return top->count && !--top->count;
}

/* main() reports output that cannot be written. */
static int print_samples(struct top *top)
{
	do {
		poll(NULL, 0, time_left(top));
		if (take_sample(top))
			return -1;
		(top->cli->json ? board_print_json : board_print)(&top->board);
	} while (!fflush(stdout) && !was_last(top));
	return 0;
}

static void obey(struct board *board, int key)
{
	switch (key) {
	case KEY_UP:
	case KEY_DOWN:
		board->scroll += key == KEY_UP ? -1 : 1;
		break;
	case KEY_PAGE_UP:
	case KEY_PAGE_DOWN:
		board->scroll += key == KEY_PAGE_UP ? -board->page : board->page;
		break;
	case 'b':
		board->services_only = !board->services_only;
		board->scroll = 0;
		break;
	case 's':
		board->order = board->order == ORDER_NAME ? ORDER_BUSIEST : ORDER_NAME;
		board->scroll = 0;
		rates_sort(&board->rates, board->order);
		break;
	default:
		break;
	}
}

/* The first picture comes soon, so that nobody waits at an empty screen. */
static int draw_samples(struct top *top)
{
	poll(NULL, 0, LEAST_INTERVAL_MS);
	if (take_sample(top))
		return -1;
	while (!ferror(stdout)) {
		int key;

		board_draw(&top->board, top->screen);
		key = screen_wait(top->screen, time_left(top));
		if (key == 'q')
			break;
		obey(&top->board, key);
		if (!time_left(top) && take_sample(top))
			return -1;
	}
	return 0;
}

static int show_on_screen(struct top *top)
{
	struct screen screen;
	int result;

	/* A picture that goes out in one piece does not flicker. */
	setvbuf(stdout, NULL, _IOFBF, 0);
	top->screen = &screen;
	screen_enter(&screen);
	result = draw_samples(top);
	screen_leave(&screen);
	top->screen = NULL;
	return result;
}

int cmd_top(struct cli *cli)
{
	struct top top = { cli, .interval = INTERVAL_MS };
	int result;

	if (parse(&cli->words, &top) || cli_connect(cli))
		return -1;
	top.read_at = now_ms();
	if (cli_read(cli, only_service(&top), &top.snapshot))
		return -1;
	/* Samples that are counted are meant to be kept, and the screen would take them away. */
	if (cli->json || top.count || !screen_is_available())
		result = print_samples(&top);
	else
		result = show_on_screen(&top);
	rates_free(&top.board.rates);
	config_free(&top.snapshot.config);
	return result;
}
