/* SPDX-License-Identifier: GPL-2.0 */
/* The words for what a service matches: "tcp,udp 192.0.2.0/28:80,443" or "fwmark 7". */
#ifndef RINGLB_MODEL_MATCH_H
#define RINGLB_MODEL_MATCH_H

#include "shared/match.h"
#include "syntax/address.h"

struct ringlb_match match_of(u8 protocol, const struct address *address, u16 first, u16 last);
struct ringlb_match match_of_mark(u32 fwmark, unsigned int words);
/* The first of a prefix, and all zero for a mark. */
struct address match_address(const struct ringlb_match *match);
unsigned int match_prefix_length(const struct ringlb_match *match);

int parse_protocol(struct words *words, u8 *protocol);
/* A mark is taken for IPv4; its family is a word of the service. */
int parse_match(struct words *words, struct ringlb_match *match);

/* "tcp,udp", or "fwmark" */
struct text match_kind_text(const struct ringlb_match *match);
/* "192.0.2.0/28", with no length for one address */
struct text match_prefix_text(const struct ringlb_match *match);
/* "192.0.2.0/28:80,443", or the mark */
struct text match_target_text(const struct ringlb_match *match);
/* The kind and the target. */
struct text match_text(const struct ringlb_match *match);

#endif
