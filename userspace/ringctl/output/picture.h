/* SPDX-License-Identifier: GPL-2.0 */
/* The ring as an SVG file, whose size does not grow with the ring's. */
#ifndef RINGCTL_PICTURE_H
#define RINGCTL_PICTURE_H

#include "model/plan.h"

int parse_picture(struct words *words, const char **path);
int draw_service(const char *path, const struct service *service, struct error *err);
/* Before and after, with the arcs that move marked. */
int draw_change(const char *path, const struct change *change, struct error *err);

#endif
