/* SPDX-License-Identifier: GPL-2.0 */
/* What can be seen of the host's firewall: its chains, but not their rules. */
#ifndef RINGCTL_FIREWALL_H
#define RINGCTL_FIREWALL_H

#include <linux/netfilter/nf_tables.h>

#include "util/base.h"

/* A base chain of nftables, of type filter. */
struct chain {
	u8 family;	/* NFPROTO_* */
	u32 hook;
	int priority;
	bool drops;	/* by its policy */
	char table[NFT_NAME_MAXLEN];
	char name[NFT_NAME_MAXLEN];
};

struct firewall {
	struct chain *chains;
	size_t count;
	bool has_flowtable;
	bool hidden;	/* the caller may not list them */
};

void firewall_read(struct firewall *firewall);
void firewall_free(struct firewall *firewall);
/* The chain likeliest to drop a rewritten request, for a backend here or elsewhere; or NULL. */
const struct chain *firewall_suspect(const struct firewall *firewall, int family, bool local);
/* "inet", "ip" or "ip6" */
const char *chain_family(const struct chain *chain);
/* Whether the iptables of before nftables has a table. */
bool firewall_has_legacy(int family);

#endif
