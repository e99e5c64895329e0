// SPDX-License-Identifier: GPL-2.0
#include "output/svg.h"

#include <stdarg.h>

#include "util/unicode.h"

void svg_write(FILE *out, const char *shapes, int height)
{
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n"
		"<style>text{font:13px sans-serif;fill:" SVG_INK "}.b{opacity:.5}\n"
		".m{text-anchor:middle}.e{text-anchor:end}\n"
		".t{font-size:18px;font-weight:bold}.h{font-weight:bold}"
		".s{font-size:11px;fill:#616e7c}</style>\n",
		SVG_WIDTH, height, SVG_WIDTH, height);
	svg_box(out, 0, 0, SVG_WIDTH, height, "#fff");
	fprintf(out, "%s</svg>\n", shapes);
}

int svg_section(FILE *out, int top, const char *title, const char *about)
{
	svg_box(out, SVG_MARGIN, top + 10, SVG_WIDTH - 2 * SVG_MARGIN, 1, SVG_FAINT);
	svg_text(out, SVG_MARGIN, top + 30, "h", "%s", title);
	svg_text(out, SVG_WIDTH - SVG_MARGIN, top + 30, SVG_END SVG_SMALL, "%s", about);
	return top + 52;
}

void svg_text(FILE *out, double x, double y, const char *class, const char *format, ...)
{
	char raw[512], text[sizeof(raw)];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	unicode_escape(text, sizeof(text), raw);

	fprintf(out, "<text x=\"%.0f\" y=\"%.0f\" class=\"%s\">", x, y, class);
	for (const char *at = text; *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	}
	fputs("</text>\n", out);
}

void svg_box(FILE *out, double x, double y, double width, double height, const char *colour)
{
	fprintf(out, "<rect x=\"%.4g\" y=\"%.4g\" width=\"%.4g\" height=\"%.4g\" fill=\"%s\"/>\n", x,
		y, width, height, colour);
}
