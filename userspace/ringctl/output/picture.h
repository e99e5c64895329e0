/* SPDX-License-Identifier: GPL-2.0 */
/* A service's shares, moves and arcs as an SVG file, whose size does not grow with the ring. */
#ifndef RINGCTL_PICTURE_H
#define RINGCTL_PICTURE_H

#include "model/plan.h"

int parse_picture(struct words *words, const char **path);
int draw_service(const char *path, const struct service *service, struct error *err);
int draw_change(const char *path, const struct change *change, struct error *err);

#endif
