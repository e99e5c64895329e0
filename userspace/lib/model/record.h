/* SPDX-License-Identifier: GPL-2.0 */
/* A flow as data, and the file of flows. docs/peers.md defines both formats. */
#ifndef RINGLB_RECORD_H
#define RINGLB_RECORD_H

#include "syntax/address.h"

#define RECORD_SIZE	320	/* of its text, with the final NUL */

struct record {
	struct endpoint client;
	struct endpoint virtual;
	struct endpoint backend;
	struct endpoint source;	/* all 0 unless it is rewritten */
	u32 fwmark;		/* that its service matches; 0 for none */
	u32 idle;		/* ms */
	unsigned int line;	/* of its file */
	u8 protocol;
	u8 state;		/* enum ringlb_flow_state */
	u8 host_bits;		/* of a tie, whose client is a prefix with no port */
	bool hint;		/* it is another host's */
	bool ended;		/* it is withdrawn; never in a file */
};

struct records {
	struct record *list;	/* the caller frees it */
	size_t count;
};

/* "192.0.2.7:4000", or for a tie "192.0.2.7" or "192.0.2.0/24". */
struct text client_text(const struct endpoint *client, u8 host_bits);
/* Stops at the first word that is no part of a record. */
int parse_record(struct words *words, struct record *record);
/* With no newline. Returns @text. */
char *record_text(const struct record *record, char text[RECORD_SIZE]);

/* Gives every record of a whole file, or none and an error. */
int records_read(FILE *in, struct records *records, struct error *err);
void records_write_start(FILE *out);
void records_write(FILE *out, const struct record *record);
void records_write_end(FILE *out);

#endif
