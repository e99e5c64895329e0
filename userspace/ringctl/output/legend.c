// SPDX-License-Identifier: GPL-2.0
#include "output/legend.h"

#include <math.h>
#include <sys/param.h>

#include "output/human.h"
#include "output/svg.h"
#include "util/unicode.h"

#define ROW_HEIGHT	24
#define LABEL_LENGTH	32
#define BAR_LEFT	300
#define BAR_WIDTH	240
#define COLUMN(n)	(612 + 72 * (n))
#define CHART_HEIGHT	140
#define CHART_LEFT	70
#define CHART_COLUMNS	200
#define MOST_CHANGED	(STRONG_COLOURS - 2)	/* named, when there are too many to name all */

const char *const palette[COLOURS] = {
	"#2f6fb7", "#f08c2e", "#3a9d5d", "#d6404e", "#8a63c2",
	"#27b3c4", "#d9b310", "#e377b5", "#8c5a44", "#6b7785",
	"#c1d4e9", "#fadcc0", "#c4e2ce", "#f3c6ca", "#dcd0ed",
	"#bee8ed", "#f4e8b7", "#f7d6e9", "#dccdc7", "#d3d6da",
};

static const struct backend *entry_backend(const struct entry *entry)
{
	return entry->backend[AFTER] ?: entry->backend[BEFORE];
}

static void name_entry(struct legend *legend, struct entry *entry)
{
	if (entry && entry->colour >= STRONG_COLOURS)
		entry->colour = (int)legend->named++;
}

static double load(const struct entry *entry)
{
	return entry->share[AFTER] / entry->ideal;
}

/* All, if there are colours enough; else some that changed, and the extremes. */
static void name_entries(struct legend *legend)
{
	struct entry *busiest = NULL, *quietest = NULL;

	for (size_t i = 0; i < legend->count; i++) {
		struct entry *entry = &legend->entries[i];

		entry->colour = STRONG_COLOURS + (int)(i % STRONG_COLOURS);
		if (legend->count <= STRONG_COLOURS || (entry->changed && legend->named < MOST_CHANGED))
			name_entry(legend, entry);
		if (entry->ideal && (!busiest || load(entry) > load(busiest)))
			busiest = entry;
		if (entry->ideal && (!quietest || load(entry) < load(quietest)))
			quietest = entry;
	}
	legend->parties = legend->named;
	name_entry(legend, busiest);
	name_entry(legend, quietest);
}

static void list_entries(struct legend *legend, const struct change *change)
{
	const struct mapping *mapping = legend->mapping;
	double *before = mapping_shares(&mapping[BEFORE]), *after = mapping_shares(&mapping[AFTER]);
	double *ideals = service_ideals(mapping[AFTER].service);

	legend->port = change->before ? service_vip(change->before).port : 0;
	for_each_pair(pair, change) {
		legend->entries = grow(legend->entries, legend->count, sizeof(struct entry));
		legend->entries[legend->count++] = (struct entry){
			.backend = { pair.before, pair.after },
			.share[BEFORE] = pair.before ? before[pair.from] : 0,
			.share[AFTER] = pair.after ? after[pair.to] : 0,
			.ideal = pair.after ? ideals[pair.to] : 0,
			.changed = legend->compares && pairing_differs(&pair),
		};
	}
	free(before);
	free(after);
	free(ideals);
}

void legend_make(struct legend *legend, const struct change *change, bool compares)
{
	*legend = (struct legend){ .compares = compares };
	mapping_build(&legend->mapping[BEFORE], change->before);
	mapping_build(&legend->mapping[AFTER], change->after);
	movement_measure(&legend->movement, change, 0);
	list_entries(legend, change);
	name_entries(legend);
}

void legend_free(struct legend *legend)
{
	free(legend->entries);
	mapping_free(&legend->mapping[BEFORE]);
	mapping_free(&legend->mapping[AFTER]);
}

static int find_entry(const void *at, const void *entry)
{
	return endpoint_compare(at, &entry_backend(entry)->at);
}

static const struct entry *entry_at(const struct legend *legend, struct endpoint at)
{
	return search(&at, legend->entries, legend->count, sizeof(struct entry), find_entry);
}

int legend_colour(const struct legend *legend, const struct backend *backend)
{
	const struct entry *entry;
	u16 other_port;

	if (!backend)
		return -1;
	/* One that the change respells is listed under its new spelling. */
	other_port = backend->at.port ? 0 : legend->port;
	entry = entry_at(legend, backend->at) ?:
		entry_at(legend, (struct endpoint){ backend->at.address, other_port });
	return entry ? entry->colour : -1;
}

static const char *skip_characters(const char *text, size_t count)
{
	for (size_t length; count--; text += length)
		unicode_next(text, &length);
	return text;
}

/* Backends differ at the ends of their addresses and ids, so the start gives way. */
struct text entry_label(const struct entry *entry, size_t length)
{
	struct text label = backend_label(entry_backend(entry));
	size_t count = unicode_count(label.s);

	if (count <= length)
		return label;
	return text_of("\u2026%s", skip_characters(label.s, count - length + 1));
}

static const char *remark(const struct legend *legend, const struct entry *entry)
{
	const struct backend *backend = entry->backend[AFTER];

	if (!backend)
		return "deleted";
	if (legend->compares && !entry->backend[BEFORE])
		return "added";
	if (backend->state == RINGLB_STATE_DRAINING)
		return "draining";
	if (backend->status.health == RINGLB_HEALTH_DOWN)
		return "down";
	if (backend->status.health == RINGLB_HEALTH_CHECKING)
		return "checking";
	if (backend->backup)
		return "backup";
	if (entry->changed)
		return "changed";
	if (legend->count <= STRONG_COLOURS)
		return "";
	return load(entry) >= 1 ? "busiest" : "quietest";
}

static void draw_row(FILE *out, const struct legend *legend, const struct entry *entry, int y,
		     double scale)
{
	const char *colour = palette[entry->colour];

	svg_box(out, SVG_MARGIN, y - 11, 13, 13, colour);
	svg_text(out, SVG_MARGIN + 20, y, "", "%s", entry_label(entry, LABEL_LENGTH).s);
	if (legend->compares) {
		svg_box(out, BAR_LEFT, y - 14, scale * entry->share[BEFORE], 4, SVG_FAINT);
		svg_text(out, COLUMN(0), y, SVG_END, "%s", percent_text(entry->share[BEFORE]).s);
	} else {
		svg_text(out, COLUMN(0), y, SVG_END, "%s",
			 grouped_text(entry_backend(entry)->status.flows).s);
	}
	svg_box(out, BAR_LEFT, y - 9, scale * entry->share[AFTER], 11, colour);
	if (entry->ideal)
		svg_box(out, BAR_LEFT + scale * entry->ideal - 1, y - 12, 2, 17, SVG_INK);
	svg_text(out, COLUMN(1), y, SVG_END, "%s", percent_text(entry->share[AFTER]).s);
	svg_text(out, COLUMN(2), y, SVG_END, "%s", percent_text(entry->ideal).s);
	svg_text(out, COLUMN(2) + 10, y, SVG_SMALL, "%s", remark(legend, entry));
}

static void draw_rows(FILE *out, const struct legend *legend, int y)
{
	const struct entry *named[STRONG_COLOURS];
	double largest = 0;
	size_t count = 0;

	for (size_t i = 0; i < legend->count; i++) {
		const struct entry *entry = &legend->entries[i];

		if (entry->colour >= STRONG_COLOURS)
			continue;
		named[count++] = entry;
		largest = fmax(fmax(largest, entry->ideal),
			       fmax(entry->share[BEFORE], entry->share[AFTER]));
	}
	svg_text(out, SVG_MARGIN, y, SVG_SMALL, "backend");
	svg_text(out, BAR_LEFT, y, SVG_SMALL,
		 legend->compares ? "before in grey, and a tick at the ideal" : "a tick at the ideal");
	svg_text(out, COLUMN(0), y, SVG_END SVG_SMALL, legend->compares ? "before" : "open flows");
	svg_text(out, COLUMN(1), y, SVG_END SVG_SMALL, legend->compares ? "after" : "share");
	svg_text(out, COLUMN(2), y, SVG_END SVG_SMALL, "ideal");
	for (size_t i = 0; i < count; i++)
		draw_row(out, legend, named[i], y + ROW_HEIGHT * ((int)i + 1),
			 largest ? BAR_WIDTH / largest : 0);
}

static int compare_loads(const void *a, const void *b)
{
	return COMPARE(*(const double *)b, *(const double *)a);
}

/* Bars up or down from the ideal; the first and the last are the extremes. */
static void draw_loads(FILE *out, const double *loads, size_t count, int top)
{
	double reach = fmax(fmax(loads[0] - 1, 1 - loads[count - 1]), 0.01);
	double half = (CHART_HEIGHT - 50) / 2.0, middle = top + 30 + half;
	double width = SVG_WIDTH - SVG_MARGIN - CHART_LEFT;
	size_t columns = MIN(count, CHART_COLUMNS);
	double step = width / (double)columns;

	svg_text(out, SVG_MARGIN, top + 12, SVG_SMALL,
		 "share \u00f7 ideal, for %s from the busiest (%.3f) to the quietest (%.3f)",
		 count_of(count, "backend").s, loads[0], loads[count - 1]);
	fprintf(out, "<path stroke=\"%s\" stroke-width=\"%.1f\" d=\"", SVG_GREY, 0.8 * step);
	for (size_t i = 0; i < columns; i++)
		fprintf(out, "M%.1f %.0fv%.1f", CHART_LEFT + ((double)i + 0.5) * step, middle,
			(1 - loads[i * (count - 1) / MAX(columns - 1, 1)]) / reach * half);
	fputs("\"/>\n", out);
	for (int line = -1; line <= 1; line++) {
		if (1 + line * reach < 0)
			continue;
		svg_box(out, CHART_LEFT, middle - line * half, width, 1, line ? SVG_FAINT : SVG_INK);
		svg_text(out, CHART_LEFT - 8, middle - line * half + 4, SVG_END SVG_SMALL, "%.2f",
			 1 + line * reach);
	}
}

static int draw_chart(FILE *out, const struct legend *legend, int top)
{
	double *loads = allocate(legend->count, sizeof(*loads));
	size_t count = 0;

	for (size_t i = 0; i < legend->count; i++)
		if (legend->entries[i].ideal)
			loads[count++] = load(&legend->entries[i]);
	sort(loads, count, sizeof(*loads), compare_loads);
	if (count)
		draw_loads(out, loads, count, top);
	free(loads);
	return count ? top + CHART_HEIGHT - 14 : top;
}

int legend_draw(FILE *out, const struct legend *legend, int top)
{
	bool all = legend->named == legend->count;

	if (!legend->count)
		return svg_section(out, top, "Shares", "there is no backend");
	top = svg_section(out, top, "Shares",
			  all ? "of new flows" : text_of("of new flows, for %zu of %s", legend->named,
							 count_of(legend->count, "backend").s).s);
	draw_rows(out, legend, top);
	top += ROW_HEIGHT * (int)legend->named + 6;
	return all ? top : draw_chart(out, legend, top + 14);
}
