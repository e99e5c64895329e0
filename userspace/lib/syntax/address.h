/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses of either family, with and without ports. */
#ifndef RINGLB_ADDRESS_H
#define RINGLB_ADDRESS_H

#include <sys/socket.h>

#include "shared/addr.h"
#include "syntax/words.h"

struct address {
	u32 words;	/* RINGLB_IPV4_WORDS or RINGLB_IPV6_WORDS; 0 for none */
	__be32 word[4];	/* those not used are 0 */
};

struct endpoint {
	struct address address;
	u16 port;	/* 0 for none */
};

enum port_rule {
	PORT_OPTIONAL,
	PORT_REQUIRED,
	PORT_MAY_BE_ZERO,
};

int address_compare(const struct address *a, const struct address *b);
int address_family(const struct address *address);
const char *address_family_name(const struct address *address);
bool address_is_loopback(const struct address *address);
/* Why nothing can be balanced to or from it, or NULL. */
const char *address_fault(const struct address *address);
/* As the code in kmod/shared/ takes it. */
struct ringlb_addr address_shared(const struct address *address);
/* How far @last is past @first, of a valid snat range. */
u32 address_distance(const struct address *first, const struct address *last);
struct text address_text(const struct address *address);
bool address_scan(const char *text, size_t length, struct address *address);

int endpoint_compare(const struct endpoint *a, const struct endpoint *b);
struct text endpoint_text(const struct endpoint *endpoint);
socklen_t endpoint_sockaddr(const struct endpoint *endpoint, struct sockaddr_storage *out);
/* Each returns what follows the address or port that its text starts with, or NULL. */
const char *parse_host(const char *word, struct address *address, struct error *err);
const char *scan_port(const char *text, u16 min, u16 *port);
int parse_endpoint(struct words *words, enum port_rule rule, struct endpoint *endpoint);

#endif
