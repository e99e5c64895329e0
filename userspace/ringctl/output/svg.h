/* SPDX-License-Identifier: GPL-2.0 */
/* The few shapes that the pictures are made of. */
#ifndef RINGCTL_SVG_H
#define RINGCTL_SVG_H

#include "util/base.h"

#define SVG_WIDTH	840
#define SVG_MARGIN	30
#define SVG_INK		"#1f2933"
#define SVG_GREY	"#9aa5b1"
#define SVG_FAINT	"#cbd2d9"

/* Classes of text; one of the first two may go with one of the others. */
#define SVG_MIDDLE	"m "
#define SVG_END		"e "
#define SVG_TITLE	"t"
#define SVG_SMALL	"s"

void svg_write(FILE *out, const char *shapes, int height);
/* A rule and a heading. Returns the y of the first line of text below them. */
int svg_section(FILE *out, int top, const char *title, const char *about);
/* Whatever the text holds, it stays text. */
PRINTF(5) void svg_text(FILE *out, double x, double y, const char *class, const char *format, ...);
void svg_box(FILE *out, double x, double y, double width, double height, const char *colour);

#endif
