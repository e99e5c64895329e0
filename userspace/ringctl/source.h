/* SPDX-License-Identifier: GPL-2.0 */
/* The configuration that 'plan' and 'apply' are given: a file, or a folder of files. */
#ifndef RINGCTL_SOURCE_H
#define RINGCTL_SOURCE_H

#include "cli.h"

struct source {
	const char *path;
	struct config config;
	char **files;		/* of a folder; its services point to these names */
	size_t count;
};

/* Gives a sorted and valid configuration. Free @source even if this fails. */
int source_read(struct cli *cli, const char *path, struct source *source);
/* Validates @config, whose lines are those of @source, and names the file in an error. */
int source_validate(const struct source *source, struct config *config, struct error *err);
/* Puts the file and line of @service before the sentence of @err. Returns -1. */
int source_blame(const struct source *source, const struct service *service, struct error *err);
void source_free(struct source *source);

#endif
