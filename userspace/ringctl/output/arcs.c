// SPDX-License-Identifier: GPL-2.0
#include "output/arcs.h"

#include <math.h>
#include <sys/param.h>

#include "output/human.h"
#include "output/svg.h"

/* With more vnodes than these, arcs could not be told apart. */
#define RING_VNODES	64
#define STRIP_VNODES	40
/* Well above what either is expected to hold, before and after together. */
#define MOST_PIECES	256
#define RING_RADIUS	88
#define RING_THICKNESS	28
#define RING_ROOM	(RING_RADIUS + 24)
#define LOCATOR_RADIUS	24
#define STRIP_LEFT	150
#define STRIP_WIDTH	(SVG_WIDTH - SVG_MARGIN - STRIP_LEFT)
#define MARK_THICKNESS	6

/* A piece's colour before and after, and 0 on the layer MOVED if they differ. */
enum { MOVED = SIDES, LAYERS };

struct piece {
	double start;		/* as a fraction of the window */
	double end;
	int colour[LAYERS];	/* -1 for nothing */
};

struct window {
	struct piece pieces[MOST_PIECES];
	size_t count;
};

/* A circle about (x, y), or with no radius a line to the right of it. */
struct track {
	double x;
	double y;
	double radius;
	int thickness;
};

static void cut(struct window *window, const struct legend *legend, u64 start, u64 size)
{
	bool marks = legend->compares && !legend->movement.rehashed;

	window->count = 0;
	for_each_overlap(arc, &legend->mapping[BEFORE], &legend->mapping[AFTER]) {
		const struct backend *before = arc.before.owner, *after = arc.after.owner;

		if (arc.start >= start + size || window->count == MOST_PIECES)
			break;
		if (arc.end <= start)
			continue;
		window->pieces[window->count++] = (struct piece){
			.start = (double)(MAX(arc.start, start) - start) / (double)size,
			.end = (double)MIN(arc.end - start, size) / (double)size,
			.colour[BEFORE] = legend_colour(legend, before),
			.colour[AFTER] = legend_colour(legend, after),
			.colour[MOVED] = marks && !same_backend(before, after) ? 0 : -1,
		};
	}
}

static void trace_point(FILE *out, const struct track *track, double turn)
{
	fprintf(out, "%.1f %.1f", track->x + track->radius * sin(2 * M_PI * turn),
		track->y - track->radius * cos(2 * M_PI * turn));
}

static void trace(FILE *out, const struct track *track, double start, double end)
{
	/* A renderer cannot place an arc whose ends are close to each other. */
	int steps = (int)ceil((end - start) * 4);

	if (!track->radius) {
		fprintf(out, "M%.1f %.0fH%.1f", track->x + start * STRIP_WIDTH, track->y,
			track->x + end * STRIP_WIDTH);
		return;
	}
	fputc('M', out);
	trace_point(out, track, start);
	for (int i = 1; i <= steps; i++) {
		fprintf(out, "A%.0f %.0f 0 0 1 ", track->radius, track->radius);
		trace_point(out, track, start + (end - start) * i / steps);
	}
}

/* One path for the colour, with neighbours joined, keeps the file small. */
static void draw_colour(FILE *out, const struct track *track, const struct window *window,
			int layer, int colour)
{
	const struct piece *pieces = window->pieces;
	bool started = false;

	for (size_t i = 0; i < window->count; i++) {
		double start = pieces[i].start;

		if (pieces[i].colour[layer] != colour)
			continue;
		while (i + 1 < window->count && pieces[i + 1].colour[layer] == colour)
			i++;
		if (!started)
			fprintf(out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%d\" d=\"",
				layer == MOVED ? SVG_INK : palette[colour], track->thickness);
		started = true;
		trace(out, track, start, pieces[i].end);
	}
	if (started)
		fputs("\"/>\n", out);
}

static void draw_layer(FILE *out, struct track track, const struct window *window, int layer)
{
	for (int colour = 0; colour < COLOURS; colour++)
		draw_colour(out, &track, window, layer, colour);
}

static void draw_circle(FILE *out, const struct track *track)
{
	fprintf(out,
		"<circle cx=\"%.0f\" cy=\"%.0f\" r=\"%.0f\" fill=\"none\" stroke=\"%s\" stroke-width=\"%d\"/>\n",
		track->x, track->y, track->radius, SVG_FAINT, track->thickness);
}

static void draw_ring(FILE *out, const struct legend *legend, const struct window *window,
		      enum side side, double x, double y)
{
	draw_circle(out, &(struct track){ x, y, RING_RADIUS, 1 });
	draw_layer(out, (struct track){ x, y, RING_RADIUS, RING_THICKNESS }, window, side);
	draw_layer(out, (struct track){ x, y, RING_RADIUS + 20, MARK_THICKNESS }, window, MOVED);
	if (legend->compares)
		svg_text(out, x, y - 6, SVG_MIDDLE, side == BEFORE ? "before" : "after");
	svg_text(out, x, y + (legend->compares ? 12 : 4), SVG_MIDDLE SVG_SMALL, "%s",
		 count_of(legend->mapping[side].ring->count, "vnode").s);
}

static const char *about_marks(const struct legend *legend)
{
	const struct movement *movement = &legend->movement;

	return legend->compares && movement->moved && !movement->rehashed ? "; the marked ones move" : "";
}

static int draw_rings(FILE *out, const struct legend *legend, int top)
{
	struct window window;
	int y;

	y = svg_section(out, top, "Arcs", text_of("the whole ring%s", about_marks(legend)).s) +
	    RING_ROOM - 10;
	cut(&window, legend, 0, HASH_SPACE);
	if (legend->compares)
		draw_ring(out, legend, &window, BEFORE, SVG_WIDTH * 0.3, y);
	draw_ring(out, legend, &window, AFTER, SVG_WIDTH * (legend->compares ? 0.7 : 0.5), y);
	return y + RING_ROOM;
}

static u64 first_move(const struct legend *legend)
{
	for_each_overlap(arc, &legend->mapping[BEFORE], &legend->mapping[AFTER])
		if (!same_backend(arc.before.owner, arc.after.owner))
			return arc.start;
	return 0;
}

/* A small ring that shows where the strip is cut from. */
static void draw_locator(FILE *out, double y, double start, double size)
{
	struct track track = { SVG_MARGIN + LOCATOR_RADIUS + 4, y, LOCATOR_RADIUS, 8 };

	draw_circle(out, &track);
	fprintf(out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%d\" d=\"", SVG_INK,
		track.thickness);
	trace(out, &track, start, start + fmax(size, 0.01));
	fputs("\"/>\n", out);
}

static int draw_strip(FILE *out, const struct legend *legend, u32 vnodes, int top)
{
	u64 size = HASH_SPACE * STRIP_VNODES / vnodes;
	u64 start = MIN(MAX(first_move(legend), size / 2) - size / 2, HASH_SPACE - size);
	struct window window;
	int y;

	y = svg_section(out, top, "Arcs",
			text_of("%s of a ring of %s, from point 0x%08x%s",
				percent_text((double)size / HASH_SPACE).s, count_of(vnodes, "vnode").s,
				(u32)start, about_marks(legend)).s) + 18;
	draw_locator(out, y, (double)start / HASH_SPACE, (double)size / HASH_SPACE);
	cut(&window, legend, start, size);
	if (!legend->compares) {
		draw_layer(out, (struct track){ STRIP_LEFT, y, 0, 40 }, &window, AFTER);
		return y + 30;
	}
	for (int side = BEFORE; side < SIDES; side++) {
		int row = y - 16 + 24 * side;

		svg_text(out, STRIP_LEFT - 8, row + 4, SVG_END SVG_SMALL, side ? "after" : "before");
		draw_layer(out, (struct track){ STRIP_LEFT, row, 0, 20 }, &window, side);
	}
	draw_layer(out, (struct track){ STRIP_LEFT, y + 24, 0, MARK_THICKNESS }, &window, MOVED);
	return y + 30;
}

int arcs_draw(FILE *out, const struct legend *legend, int top)
{
	u32 vnodes = MAX(legend->mapping[BEFORE].ring->count, legend->mapping[AFTER].ring->count);

	if (!vnodes)
		return top;
	return vnodes <= RING_VNODES ? draw_rings(out, legend, top) :
				       draw_strip(out, legend, vnodes, top);
}
