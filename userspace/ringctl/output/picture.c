// SPDX-License-Identifier: GPL-2.0
#include "output/picture.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "model/names.h"
#include "output/human.h"
#include "output/legend.h"
#include "output/svg.h"

/* A ring with more arcs than this is sampled, and a strip magnifies a part. */
#define MOST_PIECES	480
#define STRIP_VNODES	60ULL
#define RING_Y		225
#define RING_RADIUS	125
#define RING_THICKNESS	34
#define RINGS_BOTTOM	410
#define STRIP_HEIGHT	95
#define STRIP_LEFT	80
#define STRIP_WIDTH	(SVG_WIDTH - SVG_MARGIN - STRIP_LEFT)
#define MARK_THICKNESS	7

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

struct picture {
	FILE *out;
	const struct change *change;
	struct mapping mapping[SIDES];
	struct movement movement;
	struct legend legend;
};

static void add_piece(struct window *window, const struct picture *picture, double start,
		      double end, const struct backend *before, const struct backend *after)
{
	bool marks = picture->legend.compares && !picture->movement.rehashed;

	window->pieces[window->count++] = (struct piece){
		.start = start,
		.end = end,
		.colour[BEFORE] = legend_colour(&picture->legend, before),
		.colour[AFTER] = legend_colour(&picture->legend, after),
		.colour[MOVED] = marks && !same_backend(before, after) ? 0 : -1,
	};
}

static void cut_exactly(struct window *window, const struct picture *picture, u64 start, u64 size)
{
	window->count = 0;
	for_each_overlap(arc, &picture->mapping[BEFORE], &picture->mapping[AFTER]) {
		if (arc.start >= start + size || window->count == MOST_PIECES)
			break;
		if (arc.end > start)
			add_piece(window, picture,
				  (double)(MAX(arc.start, start) - start) / (double)size,
				  (double)MIN(arc.end - start, size) / (double)size,
				  arc.before.owner, arc.after.owner);
	}
}

static void cut_by_samples(struct window *window, const struct picture *picture)
{
	window->count = 0;
	for (int i = 0; i < MOST_PIECES; i++) {
		u32 point = (u32)((i + 0.5) / MOST_PIECES * HASH_SPACE);

		add_piece(window, picture, (double)i / MOST_PIECES, (i + 1.0) / MOST_PIECES,
			  mapping_owner(&picture->mapping[BEFORE], point),
			  mapping_owner(&picture->mapping[AFTER], point));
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
			fprintf(out, "<path stroke=\"%s\" stroke-width=\"%d\" d=\"",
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

static void draw_ring(const struct picture *picture, const struct window *window, enum side side,
		      double x)
{
	const struct mapping *mapping = &picture->mapping[side];
	FILE *out = picture->out;

	fprintf(out, "<circle cx=\"%.0f\" cy=\"%d\" r=\"%d\" fill=\"none\" stroke=\"%s\"/>\n", x,
		RING_Y, RING_RADIUS, SVG_FAINT);
	draw_layer(out, (struct track){ x, RING_Y, RING_RADIUS, RING_THICKNESS }, window, side);
	draw_layer(out, (struct track){ x, RING_Y, RING_RADIUS + 24, MARK_THICKNESS }, window, MOVED);
	if (picture->legend.compares)
		svg_text(out, x, RING_Y - 14, SVG_MIDDLE SVG_TITLE, side == BEFORE ? "before" : "after");
	svg_text(out, x, RING_Y + 8, SVG_MIDDLE, "%s", count_of(mapping->service->count, "backend").s);
	svg_text(out, x, RING_Y + 26, SVG_MIDDLE, "%s in use",
		 count_of(mapping->ring->count, "vnode").s);
}

static u64 first_move(const struct picture *picture)
{
	for_each_overlap(arc, &picture->mapping[BEFORE], &picture->mapping[AFTER])
		if (!same_backend(arc.before.owner, arc.after.owner))
			return arc.start;
	return 0;
}

static u64 vnodes_in_use(const struct picture *picture)
{
	return (u64)picture->mapping[BEFORE].ring->count + picture->mapping[AFTER].ring->count;
}

static void draw_strip(const struct picture *picture, int y)
{
	u32 vnodes = MAX(picture->mapping[BEFORE].ring->count, picture->mapping[AFTER].ring->count);
	u64 size = HASH_SPACE * STRIP_VNODES / MAX(vnodes, STRIP_VNODES);
	u64 start = MIN(MAX(first_move(picture), size / 2) - size / 2, HASH_SPACE - size);
	FILE *out = picture->out;
	struct window window;

	cut_exactly(&window, picture, start, size);
	svg_text(out, SVG_MARGIN, y, SVG_SMALL,
		 "The ring is sampled at %d points. Here is every arc from 0x%08x to 0x%08x, %s of it:",
		 MOST_PIECES, (u32)start, (u32)(start + size - 1),
		 percent_text((double)size / HASH_SPACE).s);
	if (!picture->legend.compares) {
		draw_layer(out, (struct track){ STRIP_LEFT, y + 32, 0, 40 }, &window, AFTER);
		return;
	}
	for (int side = BEFORE; side < SIDES; side++) {
		svg_text(out, SVG_MARGIN, y + 25 + 24 * side, SVG_SMALL, side ? "after" : "before");
		draw_layer(out, (struct track){ STRIP_LEFT, y + 21 + 24 * side, 0, 20 }, &window, side);
	}
	draw_layer(out, (struct track){ STRIP_LEFT, y + 62, 0, MARK_THICKNESS }, &window, MOVED);
}

static void draw_heading(const struct picture *picture)
{
	const struct service *service = change_service(picture->change);
	const struct movement *movement = &picture->movement;
	FILE *out = picture->out;

	svg_text(out, SVG_MARGIN, 34, SVG_TITLE, "%s", service->name);
	if (!picture->legend.compares)
		svg_text(out, SVG_MARGIN, 56, "", "%s %s", protocol_name(service->protocol),
			 service_address_text(service).s);
	else
		svg_text(out, SVG_MARGIN, 56, "",
			 "%s of the hash space moves (%s); %s moves between unchanged backends",
			 percent_text(movement->moved).s,
			 movement->rehashed ? "every flow gets a new point" : "the dark marks",
			 percent_text(movement->between_unchanged).s);
}

static void draw(const struct picture *picture)
{
	bool sampled = vnodes_in_use(picture) >= MOST_PIECES;
	int legend_top = RINGS_BOTTOM + (sampled ? STRIP_HEIGHT : 0);
	struct window window;

	svg_open(picture->out, legend_top + legend_height(&picture->legend));
	draw_heading(picture);
	if (sampled)
		cut_by_samples(&window, picture);
	else
		cut_exactly(&window, picture, 0, HASH_SPACE);
	if (picture->legend.compares)
		draw_ring(picture, &window, BEFORE, SVG_WIDTH * 0.27);
	draw_ring(picture, &window, AFTER, SVG_WIDTH * (picture->legend.compares ? 0.73 : 0.5));
	if (sampled)
		draw_strip(picture, RINGS_BOTTOM);
	legend_draw(picture->out, &picture->legend, legend_top);
	svg_close(picture->out);
}

static int write_picture(const char *path, const struct change *change, bool compares,
			 struct error *err)
{
	struct picture picture = {
		.out = fopen(path, "we"), .change = change, .legend.compares = compares
	};
	bool failed = !picture.out;

	if (!failed) {
		mapping_build(&picture.mapping[BEFORE], change->before);
		mapping_build(&picture.mapping[AFTER], change->after);
		movement_measure(&picture.movement, change, 0);
		legend_make(&picture.legend, change, picture.mapping);
		draw(&picture);
		free(picture.legend.entries);
		mapping_free(&picture.mapping[BEFORE]);
		mapping_free(&picture.mapping[AFTER]);
		failed = ferror(picture.out);
		failed |= fclose(picture.out) != 0;
	}
	return failed ? failure(err, errno, "cannot write '%s': %s", path, strerror(errno)) : 0;
}

int draw_service(const char *path, const struct service *service, struct error *err)
{
	return write_picture(path, &(struct change){ CHANGE_ADDED, NULL, service }, false, err);
}

int draw_change(const char *path, const struct change *change, struct error *err)
{
	return write_picture(path, change, true, err);
}

int parse_picture(struct words *words, const char **path)
{
	*path = words_take(words, "a file to write");
	if (*path && !strcmp(*path, "-"))
		return mistake(words->err, "svg '-' would mix the picture with the report; name a file");
	return *path ? 0 : -1;
}
