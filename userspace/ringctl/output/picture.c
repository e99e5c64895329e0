// SPDX-License-Identifier: GPL-2.0
#include "output/picture.h"

#include <errno.h>

#include "model/names.h"
#include "output/arcs.h"
#include "output/human.h"
#include "output/legend.h"
#include "output/moves.h"
#include "output/svg.h"

static int draw_heading(FILE *out, const struct service *service, const struct legend *legend)
{
	const struct movement *movement = &legend->movement;

	svg_text(out, SVG_MARGIN, 34, SVG_TITLE, "%s", service->name);
	if (!legend->compares)
		svg_text(out, SVG_MARGIN, 56, "", "%s", match_text(&service->match).s);
	else if (!movement->moved)
		svg_text(out, SVG_MARGIN, 56, "", "Nothing moves");
	else
		svg_text(out, SVG_MARGIN, 56, "", "%s of the hash space moves, and %s between unchanged backends%s",
			 percent_text(movement->moved).s,
			 movement->between_unchanged ? percent_text(movement->between_unchanged).s : "nothing",
			 movement->rehashed ? "; every flow gets a new point" : "");
	return 62;
}

/* The parts are drawn aside, because the file starts with the height that they come to. */
static void draw(FILE *out, const struct change *change, bool compares)
{
	struct legend legend;
	char *parts;
	size_t size;
	FILE *aside = must(open_memstream(&parts, &size));
	int y;

	legend_make(&legend, change, compares);
	y = draw_heading(aside, change_service(change), &legend);
	y = legend_draw(aside, &legend, y);
	if (compares)
		y = moves_draw(aside, &legend, y);
	y = arcs_draw(aside, &legend, y);
	legend_free(&legend);
	fclose(aside);
	svg_write(out, must(parts), y + SVG_MARGIN / 2);
	free(parts);
}

static int write_picture(const char *path, const struct change *change, bool compares,
			 struct error *err)
{
	FILE *out = fopen(path, "we");
	bool failed = !out;

	if (!failed) {
		draw(out, change, compares);
		failed = ferror(out);
		failed |= fclose(out) != 0;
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
