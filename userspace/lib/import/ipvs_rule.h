/* SPDX-License-Identifier: GPL-2.0 */
/* One line of 'ipvsadm -Sn', as it stands. */
#ifndef RINGLB_IPVS_RULE_H
#define RINGLB_IPVS_RULE_H

#include "syntax/address.h"

enum ipvs_kind {
	IPVS_NO_KIND,
	IPVS_TCP,
	IPVS_UDP,
	IPVS_SCTP,
	IPVS_FWMARK,
};

enum ipvs_method {
	IPVS_DIRECT,		/* ipvsadm's default */
	IPVS_NAT,
	IPVS_TUNNEL,
};

enum ipvs_tunnel {
	IPVS_IPIP,
	IPVS_GUE,
	IPVS_GRE,
};

/* What names a virtual service. */
struct ipvs_key {
	enum ipvs_kind kind;
	struct endpoint at;
	u32 mark;
	bool ipv6;		/* of a mark */
};

struct ipvs_virtual {
	char scheduler[RINGLB_NAME_SIZE];
	char engine[RINGLB_NAME_SIZE];
	char netmask[RINGLB_NAME_SIZE];
	char flags[RINGLB_NAME_SIZE];
	u32 persistence;	/* seconds; 0 for none */
	bool one_packet;
};

struct ipvs_server {
	struct endpoint at;
	enum ipvs_method method;
	enum ipvs_tunnel tunnel;
	u32 tunnel_port;
	const char *checksum;	/* the option that asks for one, or NULL */
	u32 weight;
	u32 upper;
	u32 lower;
};

struct ipvs_rule {
	unsigned int line;
	bool is_server;
	struct ipvs_key key;
	union {
		struct ipvs_virtual virtual;
		struct ipvs_server server;
	};
};

int parse_ipvs_rule(struct words *words, struct ipvs_rule *rule);
int ipvs_key_compare(const struct ipvs_key *a, const struct ipvs_key *b);

#endif
