/* SPDX-License-Identifier: GPL-2.0 */
/* What an import makes: a configuration, and a note for all that it could not carry over. */
#ifndef RINGLB_IMPORT_H
#define RINGLB_IMPORT_H

#include "model/config.h"

enum loss {
	LOSS_DIFFERS,
	LOSS_LEFT_OUT,	/* the whole line, or block */
	LOSS_KEEP,	/* it remains the other program's job */
};

struct origin {
	const char *file;	/* NULL unless it was included */
	unsigned int line;
};

struct note {
	unsigned int place;
	enum loss loss;
	char *text;
};

/*
 * One file may include others, so lines are known by their place: a number from 1,
 * in the order of reading. The lines of the services and backends are places too.
 */
struct import {
	struct config config;	/* sorted and valid */
	struct note *notes;	/* by place */
	size_t count;
	struct origin *origins;
	size_t places;
	char **files;
	size_t file_count;
};

extern const char *const loss_names[];

/* A copy of @path that lasts as long as the import. */
const char *import_add_file(struct import *import, const char *path);
unsigned int import_add_place(struct import *import, const char *file, unsigned int line);
struct origin import_origin(const struct import *import, unsigned int place);
/* "line 7", or "line 7 of FILE" */
struct text import_place_text(const struct import *import, unsigned int place);
/* Gives @err the file and line of @place, and returns -1. */
int import_blame(const struct import *import, unsigned int place, struct error *err);

PRINTF(4) void import_note(struct import *import, unsigned int place, enum loss loss,
			   const char *format, ...);
/* Also removes repeats: one line may have made many services. */
void import_sort_notes(struct import *import);
void import_free(struct import *import);

#endif
