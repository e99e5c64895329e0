// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/param.h>

#include "cli.h"
#include "model/grammar.h"
#include "output/human.h"
#include "output/json.h"
#include "output/picture.h"
#include "ring/mapping.h"

#define BAR_WIDTH	40

static struct text bar_text(double share, double ideal, double largest)
{
	struct text bar = {};
	long length, mark;

	if (!ideal)
		return bar;
	length = lround(share / largest * BAR_WIDTH);
	mark = lround(ideal / largest * BAR_WIDTH);
	memset(bar.s, ' ', mark);
	memset(bar.s, '#', length);
	bar.s[mark] = '|';
	return bar;
}

static void print_bars(const struct service *service, const double *shares, const double *ideals)
{
	struct table table = { .indent = "  ", .align = "lrrrl" };
	double largest = 0;

	printf("%s: %s, %s; '|' marks the ideal\n", service->name,
	       count_of(service->count, "backend").s, count_of(service_vnodes(service), "vnode").s);
	if (!service->count)
		return;
	for (size_t i = 0; i < service->count; i++)
		largest = MAX(largest, MAX(shares[i], ideals[i]));
	table_add(&table, "BACKEND\tSHARE\tIDEAL\tRATIO\t");
	for (size_t i = 0; i < service->count; i++)
		table_add(&table, "%s\t%s\t%s\t%s\t%s", backend_label(&service->backends[i]).s,
			  percent_text(shares[i]).s, percent_text(ideals[i]).s,
			  ideals[i] ? text_of("%.3f", shares[i] / ideals[i]).s : "",
			  bar_text(shares[i], ideals[i], largest).s);
	table_print(&table);
}

static void print_shares_json(const struct service *service, const double *shares,
			      const double *ideals)
{
	json_object *top = new_object(), *backends;

	put_text(top, "name", service->name);
	put_count(top, "ring_vnodes", service_vnodes(service));
	backends = put_array(top, "backends");
	for (size_t i = 0; i < service->count; i++) {
		json_object *object = append(backends, backend_json(&service->backends[i]));

		put_real(object, "share", shares[i]);
		put_real(object, "ideal", ideals[i]);
	}
	print_json(top, "\n");
}

static void print_shares(const struct service *service, bool json)
{
	double *shares = service_shares(service), *ideals = service_ideals(service);

	(json ? print_shares_json : print_bars)(service, shares, ideals);
	free(shares);
	free(ideals);
}

int cmd_ring(struct cli *cli)
{
	struct words *words = &cli->words;
	char name[RINGLB_NAME_SIZE];
	const char *picture = NULL;
	struct snapshot snapshot;
	int result;

	if (parse_service_name(words, name) ||
	    (words_accept(words, "svg") && parse_picture(words, &picture)) || words_end(words) ||
	    cli_read(cli, name, &snapshot))
		return -1;
	result = picture ? draw_service(picture, snapshot.config.services, &cli->err) : 0;
	if (!result)
		print_shares(snapshot.config.services, cli->json);
	config_free(&snapshot.config);
	return result;
}
