/* SPDX-License-Identifier: GPL-2.0 */
/* The words of services, backends and limits, in commands and in files. */
#ifndef RINGLB_GRAMMAR_H
#define RINGLB_GRAMMAR_H

#include "model/config.h"

int parse_service_name(struct words *words, char name[RINGLB_NAME_SIZE]);
/* NAME MATCH [OPTION VALUE]... */
int parse_service(struct words *words, struct service *service);
/* ADDR[:PORT] [weight N] [id TEXT] [state STATE] */
int parse_backend(struct words *words, struct backend *backend);
/* The same without the address, changing only what it names. */
int parse_backend_options(struct words *words, struct backend *backend);
/* max-flows N|auto, or max-ring-memory SIZE|auto. @seen starts at 0. */
int parse_limit(struct words *words, struct limits *limits, u64 *seen);

/* Gives a sorted and valid configuration, or an empty one and an error. */
int config_read(FILE *in, struct config *config, struct error *err);

void backend_write(FILE *out, const struct backend *backend);
void service_write(FILE *out, const struct service *service);
void config_write(FILE *out, const struct config *config);
struct text max_flows_text(const struct limits *limits);
struct text max_ring_memory_text(const struct limits *limits);

#endif
