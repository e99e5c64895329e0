// SPDX-License-Identifier: GPL-2.0
#include "output/moves.h"

#include <math.h>

#include "output/human.h"
#include "output/svg.h"

#define BANDS_HEIGHT	96	/* all of them together */
#define BANDS_LEFT	320
#define BANDS_RIGHT	(SVG_WIDTH - BANDS_LEFT)
#define POST_WIDTH	10
#define POST_GAP	8
#define LABEL_HEIGHT	12
#define SHARE_WIDTH	68
#define LABEL_LENGTH	25

/* A party is a backend, by its colour, or one of these. */
enum { OTHERS = STRONG_COLOURS, NOBODY, PARTIES };

struct moves {
	double share[PARTIES][PARTIES];	/* from, to */
	double total[SIDES][PARTIES];	/* what each gives, and takes */
	double moved;
};

static int party_of(const struct legend *legend, int colour)
{
	if (colour < 0)
		return NOBODY;
	return colour < (int)legend->parties ? colour : OTHERS;
}

static const char *party_colour(int party)
{
	return party < OTHERS ? palette[party] : SVG_GREY;
}

static struct text party_label(const struct legend *legend, int party)
{
	for (size_t i = 0; party < OTHERS && i < legend->count; i++)
		if (legend->entries[i].colour == party)
			return entry_label(&legend->entries[i], LABEL_LENGTH);
	if (party == NOBODY)
		return text_of("no backend");
	return text_of(legend->parties ? "the other %s" : "all %s",
		       grouped_text(legend->count - legend->parties).s);
}

static void add_move(struct moves *moves, int from, int to, double share)
{
	moves->share[from][to] += share;
	moves->total[BEFORE][from] += share;
	moves->total[AFTER][to] += share;
	moves->moved += share;
}

static void sum_arcs(struct moves *moves, const struct legend *legend)
{
	for_each_overlap(arc, &legend->mapping[BEFORE], &legend->mapping[AFTER])
		if (!same_backend(arc.before.owner, arc.after.owner))
			add_move(moves, party_of(legend, legend_colour(legend, arc.before.owner)),
				 party_of(legend, legend_colour(legend, arc.after.owner)),
				 (double)(arc.end - arc.start) / HASH_SPACE);
}

/* A flow's new point is independent of its old one, so the shares multiply. */
static void sum_chances(struct moves *moves, const struct legend *legend)
{
	const struct entry *end = legend->entries + legend->count;
	double after[PARTIES] = {};

	for (const struct entry *entry = legend->entries; entry < end; entry++)
		after[party_of(legend, entry->colour)] += entry->share[AFTER];
	for (const struct entry *entry = legend->entries; entry < end; entry++) {
		int from = party_of(legend, entry->colour);

		for (int to = 0; to < PARTIES; to++)
			add_move(moves, from, to, entry->share[BEFORE] *
				 (after[to] - (to == from ? entry->share[AFTER] : 0)));
	}
}

/* Gives each party's post its y, with room for a label however thin it is. Returns the height. */
static double stack(const double total[PARTIES], double scale, double y[PARTIES])
{
	double height = 0;

	for (int party = 0; party < PARTIES; party++) {
		double thickness = total[party] * scale, room = fmax(thickness, LABEL_HEIGHT);

		y[party] = height + (room - thickness) / 2;
		if (total[party] > 0)
			height += room + POST_GAP;
	}
	return height;
}

static void draw_post(FILE *out, const struct legend *legend, enum side side, int party, double y,
		      double share, double scale)
{
	double x = side == BEFORE ? BANDS_LEFT - POST_WIDTH : BANDS_RIGHT;
	double text_x = side == BEFORE ? x - 8 : x + POST_WIDTH + 8;
	double text_y = y + share * scale / 2 + 5;
	const char *anchor = side == BEFORE ? SVG_END : "";

	svg_box(out, x, y, POST_WIDTH, fmax(share * scale, 1), party_colour(party));
	svg_text(out, text_x, text_y, anchor, "%s", percent_text(share).s);
	svg_text(out, text_x + (side == BEFORE ? -SHARE_WIDTH : SHARE_WIDTH), text_y, anchor,
		 "%s", party_label(legend, party).s);
}

static void draw_band(FILE *out, double from, double to, double thickness, const char *colour)
{
	int middle = SVG_WIDTH / 2;

	fprintf(out, "<path class=\"b\" fill=\"%s\" d=\"M%d %.1fC%d %.1f %d %.1f %d %.1f", colour,
		BANDS_LEFT, from, middle, from, middle, to, BANDS_RIGHT, to);
	fprintf(out, "v%.1fC%d %.1f %d %.1f %d %.1fz\"/>\n", thickness, middle, to + thickness,
		middle, from + thickness, BANDS_LEFT, from + thickness);
}

/* Each band has the colour of its giver; or of its taker, where one gives it all. */
static void draw_bands(FILE *out, const struct moves *moves, double y[SIDES][PARTIES], double scale)
{
	for (int from = 0; from < PARTIES; from++) {
		bool alone = moves->total[BEFORE][from] == moves->moved;

		for (int to = 0; to < PARTIES; to++) {
			double thickness = moves->share[from][to] * scale;

			if (thickness > 0)
				draw_band(out, y[BEFORE][from], y[AFTER][to], fmax(thickness, 0.5),
					  party_colour(alone ? to : from));
			y[BEFORE][from] += thickness;
			y[AFTER][to] += thickness;
		}
	}
}

int moves_draw(FILE *out, const struct legend *legend, int top)
{
	double y[SIDES][PARTIES], height[SIDES], tallest, scale;
	struct moves moves = {};

	(legend->movement.rehashed ? sum_chances : sum_arcs)(&moves, legend);
	if (!moves.moved)
		return top;
	top = svg_section(out, top, "What moves", "in parts of the whole hash space");
	svg_text(out, BANDS_LEFT, top, SVG_END SVG_SMALL, "from");
	svg_text(out, BANDS_RIGHT, top, SVG_SMALL, "to");
	scale = BANDS_HEIGHT / moves.moved;
	for (int side = BEFORE; side < SIDES; side++)
		height[side] = stack(moves.total[side], scale, y[side]);
	tallest = fmax(height[BEFORE], height[AFTER]);
	for (int side = BEFORE; side < SIDES; side++) {
		for (int party = 0; party < PARTIES; party++) {
			y[side][party] += top + 10 + (tallest - height[side]) / 2;
			if (moves.total[side][party] > 0)
				draw_post(out, legend, side, party, y[side][party],
					  moves.total[side][party], scale);
		}
	}
	draw_bands(out, &moves, y, scale);
	return top + 10 + (int)tallest;
}
