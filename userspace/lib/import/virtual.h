/* SPDX-License-Identifier: GPL-2.0 */
/* IPVS's virtual services, as ipvsadm and keepalived both describe them. */
#ifndef RINGLB_VIRTUAL_H
#define RINGLB_VIRTUAL_H

#include "import/import.h"

enum ipvs_method {
	IPVS_DIRECT,
	IPVS_NAT,
	IPVS_TUNNEL,
};

enum ipvs_tunnel {
	IPVS_IPIP,
	IPVS_GUE,
	IPVS_GRE,
};

struct ipvs_forwarding {
	enum ipvs_method method;
	enum ipvs_tunnel tunnel;
	u32 port;		/* of gue */
	bool checksum;
};

struct ipvs_server {
	unsigned int place;
	struct endpoint at;
	struct ipvs_forwarding forwarding;
	u32 weight;
	u32 upper;		/* thresholds of connections */
	u32 lower;
	bool sorry;
};

/* What names a virtual service. */
struct ipvs_key {
	u8 protocol;		/* 0 for a mark */
	struct endpoint at;	/* port 0 is every port; of a mark, only the family counts */
	u8 host_bits;		/* of a block of addresses */
	u32 mark;
};

/* A setting's place is 0 if it is not given. */
struct ipvs_scheduling {
	char scheduler[RINGLB_NAME_SIZE];
	unsigned int scheduler_place;
	bool hashes_port;
	bool falls_back;
	u32 persistence;	/* seconds */
	unsigned int persistence_place;
	char netmask[RINGLB_NAME_SIZE];
	unsigned int netmask_place;
	char engine[RINGLB_NAME_SIZE];
	unsigned int engine_place;
	unsigned int one_packet_place;
};

/* What keepalived adds. */
struct ipvs_health {
	struct check check;	/* its port is 0 only if the servers differ in theirs */
	bool inhibits;		/* a server that fails keeps its connections */
};

struct ipvs_virtual {
	unsigned int place;
	struct ipvs_scheduling scheduling;
	const struct ipvs_health *health;	/* or NULL */
	struct ipvs_server *servers;
	size_t count;
};

/* Several keys may share one description, as those of a virtual_server_group do. */
struct ipvs_entry {
	struct ipvs_key key;
	unsigned int place;
	const struct ipvs_virtual *virtual;
};

struct ipvs_table {
	struct ipvs_entry *entries;
	size_t count;
	u32 tcp_idle;		/* seconds; 0 if the input does not say */
	u32 udp_idle;
};

int ipvs_key_compare(const struct ipvs_key *a, const struct ipvs_key *b);
int parse_tunnel_type(struct words *words, struct ipvs_forwarding *forwarding);
void ipvs_table_add(struct ipvs_table *table, const struct ipvs_entry *entry);
/* Makes @check the weaker @kind, with only its timing and its port. */
void check_reduce(struct check *check, enum check_kind kind);

#endif
