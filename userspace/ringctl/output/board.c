// SPDX-License-Identifier: GPL-2.0
#include "output/board.h"

#include <math.h>
#include <sys/param.h>

#include "output/human.h"
#include "output/json.h"
#include "util/unicode.h"

#define LINE_SIZE	1024
#define NAME_HEADING	"SERVICE/BACKEND"
#define LEAST_NAME	20U	/* columns; figures are left out before names get fewer */
#define MOST_CLIENTS	10U
#define STALE_MS	2000	/* a ranking that is older says so */

enum column {
	COLUMN_FLOWS,
	COLUMN_CONNECTIONS,
	COLUMN_FAILURES,
	COLUMN_PACKETS,
	COLUMN_BYTES,
	COLUMN_HANDSHAKE,
	COLUMN_SHARE,
	COLUMN_WEIGHT,
	COLUMN_COUNT,
};

/* A column is as wide as its heading, and has a blank before it. */
static const char *const headings[COLUMN_COUNT] = {
	" FLOWS", "CONN/S", "FAIL/S", "PKTS/S", "BYTES/S", "SYN-ACK", "SHARE", "WEIGHT",
};

/* Where rows go, and how they are cut to fit. */
struct layout {
	struct screen *screen;	/* NULL for plain text */
	size_t name_width;
	size_t columns;
	long skip;		/* rows that are scrolled away */
	long room;		/* for rows still to come */
};

static void put_line(const struct layout *layout, enum style style, const char *text)
{
	if (layout->screen)
		screen_line(layout->screen, style, text);
	else
		puts(text);
}

/* Three digits at most, in powers of 1,000. Only nothing at all is "0". */
static struct text figure_text(double value)
{
	const char *prefix = "kMGTPE";

	if (value < 999.5)
		return value && value < 9.95 && value != floor(value) ?
		       text_of("%.1f", MAX(value, 0.1)) : text_of("%.0f", value);
	for (value /= 1000; value >= 999.5 && prefix[1]; prefix++)
		value /= 1000;
	return text_of("%.*f%c", value < 99.95, value, *prefix);
}

static struct text handshake_text(double seconds)
{
	if (isnan(seconds))
		return text_of("-");
	if (seconds < 999.5e-6)
		return text_of("%.0fus", seconds * 1e6);
	return seconds < 0.9995 ? text_of("%.*fms", seconds < 99.95e-3, seconds * 1e3) :
				  text_of("%.1fs", seconds);
}

static struct text share_text(double share)
{
	return isnan(share) ? text_of("-") : text_of("%.*f%%", share && share < 0.9995, 100 * share);
}

/* Why it takes no new flows, whatever its weight; or NULL. */
static const char *idleness(const struct backend_rates *rates)
{
	const struct backend *backend = rates->backend;

	if (backend->status.health == RINGLB_HEALTH_DOWN)
		return "down";
	if (backend->state == RINGLB_STATE_DRAINING)
		return "drain";
	if (rates->ideal)
		return NULL;
	if (backend->status.health == RINGLB_HEALTH_CHECKING)
		return "check";
	return backend->backup ? "backup" : NULL;
}

static struct text service_label(const struct service *service)
{
	struct text safe;

	unicode_escape(safe.s, sizeof(safe.s), service->name);
	return safe;
}

static struct text backend_row_label(const struct backend *backend)
{
	return text_of("  %s", endpoint_text(&backend->at).s);
}

/* Names and addresses tend to differ at their ends, so the middle gives way. */
static int fit_name(char *line, const char *name, size_t width)
{
	size_t length = unicode_count(name), head = width / 3;

	if (length <= width)
		return sprintf(line, "%s%*s", name, (int)(width - length), "");
	return sprintf(line, "%.*s~%s", (int)unicode_prefix(name, head), name,
		       name + unicode_prefix(name, length - (width - head - 1)));
}

static void put_row(const struct layout *layout, enum style style, const char *name,
		    const struct text cells[COLUMN_COUNT])
{
	char line[LINE_SIZE];
	int used = fit_name(line, name, layout->name_width);

	for (size_t i = 0; i < layout->columns && *cells[i].s; i++)
		used += sprintf(line + used, " %*.16s", (int)strlen(headings[i]), cells[i].s);
	put_line(layout, style, line);
}

static void fill_cells(struct text cells[COLUMN_COUNT], u32 flows, const double rate[RATE_COUNT])
{
	cells[COLUMN_FLOWS] = figure_text(flows);
	cells[COLUMN_CONNECTIONS] = figure_text(rate[RATE_CONNECTIONS]);
	cells[COLUMN_FAILURES] = figure_text(rate[RATE_FAILURES]);
	cells[COLUMN_PACKETS] = figure_text(rate[RATE_PACKETS] + rate[RATE_REPLY_PACKETS]);
	cells[COLUMN_BYTES] = figure_text(rate[RATE_BYTES] + rate[RATE_REPLY_BYTES]);
	cells[COLUMN_HANDSHAKE] = handshake_text(rates_handshake(rate));
}

/* Counts a row, and says whether it can be seen. */
static bool takes_row(struct layout *layout)
{
	return layout->skip-- <= 0 && layout->room-- > 0;
}

static void put_backend(const struct layout *layout, const struct backend_rates *rates)
{
	const char *idle = idleness(rates);
	struct text cells[COLUMN_COUNT];

	fill_cells(cells, rates->backend->status.flows, rates->rate);
	cells[COLUMN_SHARE] = share_text(rates->share);
	cells[COLUMN_WEIGHT] = idle ? text_of("%s", idle) : share_text(rates->ideal);
	put_row(layout, rates->rate[RATE_FAILURES] ? STYLE_FAULT : idle ? STYLE_WARNING : STYLE_PLAIN,
		backend_row_label(rates->backend).s, cells);
}

static void put_service(const struct layout *layout, const struct service_rates *rates)
{
	struct text cells[COLUMN_COUNT] = {};

	fill_cells(cells, rates->service->status.flows, rates->rate);
	put_row(layout, rates->rate[RATE_FAILURES] ? STYLE_FAULT : STYLE_STRONG,
		service_label(rates->service).s, cells);
}

static void put_table(struct layout *layout, const struct board *board)
{
	struct text cells[COLUMN_COUNT];

	for (size_t i = 0; i < COLUMN_COUNT; i++)
		cells[i] = text_of("%s", headings[i]);
	put_row(layout, STYLE_HEADING, NAME_HEADING, cells);
	for_each_of(struct service_rates, each, board->rates.services, board->rates.count) {
		if (takes_row(layout))
			put_service(layout, each);
		for (size_t i = 0; !board->services_only && i < each->service->count; i++)
			if (takes_row(layout))
				put_backend(layout, &each->backends[i]);
	}
}

static void put_summary(const struct layout *layout, const struct board *board)
{
	const struct rates *rates = &board->rates;
	const struct info *info = &rates->snapshot->info;

	put_line(layout, STYLE_PLAIN,
		 text_of("%s  %s, %s; table %s full", board->time.s, count_of(rates->count, "service").s,
			 count_of(config_flows(&rates->snapshot->config), "open flow").s,
			 share_text((double)info->entries / info->max_flows).s).s);
	if (rates->drop_cause)
		put_line(layout, STYLE_FAULT, text_of("%s packets dropped a second, most as %s",
						      figure_text(rates->drops).s, rates->drop_cause).s);
	else
		put_line(layout, STYLE_PLAIN, "no packets dropped");
}

/* It takes a blank line, a heading, and @most more. */
static void put_clients(const struct layout *layout, const struct board *board, size_t most)
{
	const struct ranking *ranking = &board->ranking;
	size_t count = MIN(most, ranking->count);
	int width = (int)layout->name_width;

	put_line(layout, STYLE_PLAIN, "");
	if (board->ranking_fault) {
		put_line(layout, STYLE_PLAIN, text_of("no clients: %s", board->ranking_fault).s);
		return;
	}
	for (size_t i = 0; i < count; i++)
		width = MAX(width, (int)strlen(address_text(&ranking->list[i].client).s));
	width = MIN(width, INET6_ADDRSTRLEN);
	put_line(layout, STYLE_HEADING,
		 text_of("%-*s  FLOWS%s%s", width, "CLIENT", ranking->at_least ? ", at least" : "",
			 board->ranking_age < STALE_MS ? "" :
			 text_of(" (%s ago)", time_text(board->ranking_age).s).s).s);
	for_each_of(const struct tally, tally, ranking->list, count)
		put_line(layout, STYLE_PLAIN, text_of("%-*s %6s", width, address_text(&tally->client).s,
						      figure_text(tally->flows).s).s);
}

/* Returns how many rows the table has. */
static long lay_out(struct layout *layout, const struct board *board, size_t width)
{
	size_t wanted = strlen(NAME_HEADING), figures = 0;
	long rows = 0;

	for_each_service(service, &board->rates.snapshot->config) {
		wanted = MAX(wanted, unicode_count(service_label(service).s));
		rows++;
		for (size_t i = 0; !board->services_only && i < service->count; i++, rows++)
			wanted = MAX(wanted, strlen(backend_row_label(&service->backends[i]).s));
	}
	for (; layout->columns < COLUMN_COUNT; layout->columns++) {
		size_t more = 1 + strlen(headings[layout->columns]);

		if (MIN(wanted, LEAST_NAME) + figures + more > width)
			break;
		figures += more;
	}
	layout->name_width = MIN(wanted, width - figures);
	return rows;
}

static void put_keys(const struct layout *layout, const struct board *board, long rows)
{
	struct text place = {};

	if (rows > board->page)
		place = text_of("   arrows: rows %ld-%ld of %ld", board->scroll + 1,
				board->scroll + board->page, rows);
	put_line(layout, STYLE_PLAIN,
		 text_of("q quit   s sort by %s   b %s backends%s",
			 board->order == ORDER_NAME ? "load" : "name",
			 board->services_only ? "show" : "hide", place.s).s);
}

void board_draw(struct board *board, struct screen *screen)
{
	const long summary = 2, heading = 1, keys = 1;
	struct layout layout = { screen };
	long rows, clients;

	screen_begin(screen);
	rows = lay_out(&layout, board, screen->columns);
	/* The clients get a fifth of the height, and none of a screen that is very low. */
	clients = screen->rows < 12 ? 0 : MIN(screen->rows / 5, MOST_CLIENTS);
	board->page = MAX((long)screen->rows - summary - heading - keys - (clients ? clients + 2 : 0), 1);
	board->scroll = MAX(MIN(board->scroll, rows - board->page), 0);
	layout.skip = board->scroll;
	layout.room = board->page;

	put_summary(&layout, board);
	put_table(&layout, board);
	if (clients)
		put_clients(&layout, board, clients);
	while (screen->row + keys < screen->rows)
		put_line(&layout, STYLE_PLAIN, "");
	put_keys(&layout, board, rows);
	screen_end(screen);
}

void board_print(const struct board *board)
{
	struct layout layout = {};

	layout.room = lay_out(&layout, board, SIZE_MAX);
	put_summary(&layout, board);
	put_table(&layout, board);
	put_clients(&layout, board, MOST_CLIENTS);
	putchar('\n');
}

static void put_known(json_object *object, const char *key, double value)
{
	put(object, key, isnan(value) ? NULL : json_object_new_double(value));
}

static void put_rates(json_object *object, u32 flows, const double rate[RATE_COUNT])
{
	put_count(object, "flows", flows);
	put_real(object, "connections_per_second", rate[RATE_CONNECTIONS]);
	put_real(object, "failures_per_second", rate[RATE_FAILURES]);
	put_real(object, "packets_per_second", rate[RATE_PACKETS]);
	put_real(object, "bytes_per_second", rate[RATE_BYTES]);
	put_real(object, "reply_packets_per_second", rate[RATE_REPLY_PACKETS]);
	put_real(object, "reply_bytes_per_second", rate[RATE_REPLY_BYTES]);
	put_known(object, "handshake_seconds", rates_handshake(rate));
}

static json_object *service_rates_json(const struct service_rates *rates)
{
	json_object *object = new_object(), *backends;

	put_text(object, "name", rates->service->name);
	put_rates(object, rates->service->status.flows, rates->rate);
	backends = put_array(object, "backends");
	for_each_of(struct backend_rates, each, rates->backends, rates->service->count) {
		json_object *backend = append(backends, backend_name_json(each->backend));

		put_rates(backend, each->backend->status.flows, each->rate);
		put_known(backend, "flow_share", each->share);
		put_real(backend, "weight_share", each->ideal);
	}
	return object;
}

void board_print_json(const struct board *board)
{
	json_object *top = new_object(), *list;

	put_text(top, "time", board->time.s);
	put_real(top, "drops_per_second", board->rates.drops);
	list = put_array(top, "services");
	for_each_of(struct service_rates, each, board->rates.services, board->rates.count)
		append(list, service_rates_json(each));
	list = board->ranking_fault ? put(top, "clients", NULL) : put_array(top, "clients");
	for_each_of(const struct tally, tally, board->ranking.list, board->ranking.count) {
		json_object *client = append(list, new_object());

		put_text(client, "address", address_text(&tally->client).s);
		put_count(client, "flows", tally->flows);
	}
	put_flag(top, "clients_exact", !board->ranking_fault && !board->ranking.at_least);
	print_json(top, "\n");
}
