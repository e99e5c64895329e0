// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "flow/pool.h"
#include "flow/state.h"
#include "flow/table.h"
#include "packet/route.h"

#define FIRST_PORT	1024	/* below it, a port tells some servers to trust the client */
#define LAST_PORT	65535
#define ALL_PORTS	(LAST_PORT - FIRST_PORT + 1)
#define PORT_TRIES	128U
#define ADDR_TRIES	16U
/* A prime above the size of any range, so that stepping by it repeats nothing. */
#define STEP		2654435761U

/*
 * @count ports from @first on, going round from the last port to the first. With a
 * @bitmap, both numbers count only the ports that are set in it.
 */
struct ports {
	u32 first;
	u32 count;
	const unsigned long *bitmap;
};

struct allotment {
	struct ringlb_net *rn;
	struct ringlb_shard *shard;
	struct ringlb_key *key;
	u32 tries;	/* in each range of ports */
	u32 spared;	/* flags of flows that are not displaced */
	bool displacing;
};

/* A flow that is unsent or not open gives its keys up, unless it has a flag of @spared. */
bool ringlb_flow_displace_locked(struct ringlb_net *rn, struct ringlb_flow *holder, u32 spared)
{
	if (ringlb_flow_flags(holder) & spared ||
	    (ringlb_flow_is_open(holder) && !ringlb_flow_is_unsent(holder)))
		return false;
	ringlb_flow_remove_locked(rn, holder);
	return true;
}

static bool displace(const struct allotment *a, struct ringlb_flow *holder)
{
	struct ringlb_shard *theirs = ringlb_flow_shard(a->rn, holder);
	bool gone;

	if (theirs == a->shard)
		return ringlb_flow_displace_locked(a->rn, holder, a->spared);
	if (!spin_trylock(&theirs->lock))
		return false;
	gone = ringlb_flow_displace_locked(a->rn, holder, a->spared);
	spin_unlock(&theirs->lock);
	return gone;
}

static bool try_port(const struct allotment *a, u16 port)
{
	struct ringlb_key *holder;

	a->key->tuple.port[RINGLB_DST] = htons(port);
	holder = ringlb_key_insert(a->rn, a->key);
	if (holder && a->displacing && displace(a, ringlb_key_flow(holder)))
		holder = ringlb_key_insert(a->rn, a->key);
	return !holder;
}

static u32 step(u32 at, u32 count)
{
	return (at + STEP % count) % count;
}

static int try_ports(const struct allotment *a, struct ports ports)
{
	u32 tries = min(ports.count, a->tries), at = tries ? get_random_u32() % ports.count : 0;

	for (; tries; tries--, at = step(at, ports.count)) {
		u32 port = FIRST_PORT + (ports.first - FIRST_PORT + at) % ALL_PORTS;

		if (ports.bitmap)
			port = find_nth_bit(ports.bitmap, LAST_PORT + 1, ports.first + at);
		/* The sysctl has changed since its ports were counted. */
		if (port < FIRST_PORT || port > LAST_PORT)
			continue;
		if (try_port(a, port))
			return 0;
	}
	return -EADDRNOTAVAIL;
}

/* Those of ip_local_reserved_ports from @low to @high. */
static struct ports reserved_ports(const struct net *net, u32 low, u32 high)
{
#ifdef CONFIG_SYSCTL
	const unsigned long *bitmap = net->ipv4.sysctl_local_reserved_ports;

	if (bitmap && low <= high) {
		int below = bitmap_weight(bitmap, low), all = bitmap_weight(bitmap, high + 1);

		/* The sysctl may change between the two counts. */
		return (struct ports){ below, max(all - below, 0), bitmap };
	}
#endif
	return (struct ports){};
}

/* On an address of this host: ports that its own sockets are never given, if there are any. */
static int try_spare_ports(const struct allotment *a)
{
	struct ports outside, reserved;
	int low, high, err;

	inet_get_local_port_range(a->rn->net, &low, &high);
	low = max(low, FIRST_PORT);
	high = max(high, FIRST_PORT - 1);
	outside = (struct ports){ high + 1, ALL_PORTS - (high + 1 - low) };
	err = try_ports(a, outside);
	if (err != -EADDRNOTAVAIL)
		return err;

	reserved = reserved_ports(a->rn->net, low, high);
	if (outside.count || reserved.count)
		return try_ports(a, reserved);
	return try_ports(a, (struct ports){ FIRST_PORT, ALL_PORTS });
}

static int try_addresses(const struct allotment *a, const struct ringlb_pool *pool)
{
	__be32 *addr = ringlb_tuple_addr(&a->key->tuple, RINGLB_DST);
	u32 words = a->key->tuple.words, at = get_random_u32() % pool->addrs, tries;
	int err = -EADDRNOTAVAIL;

	ringlb_words_copy(addr, pool->first, words);
	for (tries = min(pool->addrs, ADDR_TRIES); tries && err == -EADDRNOTAVAIL; tries--) {
		at = step(at, pool->addrs);
		addr[words - 1] = htonl(ntohl(pool->first[words - 1]) + at);
		if (pool->port)
			err = try_port(a, pool->port) ? 0 : err;
		else if (pool->may_be_foreign &&
			 !ringlb_addr_is_local(a->rn->net, pool->dev, addr, words))
			err = try_ports(a, (struct ports){ FIRST_PORT, ALL_PORTS });
		else
			err = try_spare_ports(a);
	}
	return err;
}

/*
 * Inserts @key with a free destination from @pool. Closed flows give theirs up
 * last, since the backend may still have them in TIME-WAIT. The lock of @shard is
 * held.
 */
int ringlb_pool_allot(struct ringlb_net *rn, struct ringlb_shard *shard, struct ringlb_key *key,
		      const struct ringlb_pool *pool, u32 spared)
{
	struct allotment a = { rn, shard, key, PORT_TRIES / min(pool->addrs, ADDR_TRIES), spared };
	int err = try_addresses(&a, pool);

	if (err != -EADDRNOTAVAIL)
		return err;
	a.displacing = true;
	return try_addresses(&a, pool);
}
