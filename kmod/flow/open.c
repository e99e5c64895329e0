// SPDX-License-Identifier: GPL-2.0
/* Opening a flow: a place in the table, a source, and keys that are unique. */
#include <linux/random.h>
#include <linux/slab.h>
#include <net/ip.h>

#include "flow/expire.h"
#include "packet/route.h"

#define EVICT_TRIES	8
#define PORT_TRIES	128U
#define FIRST_PORT	1024
#define LAST_PORT	65535
/* A prime above any pool's size, so that stepping by it repeats nothing. */
#define POOL_STEP	2654435761U

/* The sources that a key may be given: addresses times ports. */
struct pool {
	__be32 first[RINGLB_IPV6_WORDS];
	u32 addrs;
};

static bool reserve_entry(struct ringlb_net *rn, const struct ringlb_opening *o)
{
	/* These go on by hash alone, which beats ending another's exchange. */
	bool modest = o->lineup->opts.mode != RINGLB_MODE_NAT;
	int tries = EVICT_TRIES, entries = atomic_read(&rn->entries);

	for (;;) {
		if (likely(entries < READ_ONCE(rn->max_flows))) {
			if (atomic_try_cmpxchg(&rn->entries, &entries, entries + 1))
				return true;
		} else if (tries-- &&
			   ringlb_evict(rn, ringlb_shard_index(rn, o->request), modest)) {
			entries = atomic_read(&rn->entries);
		} else {
			return false;
		}
	}
}

/* Would the backend answer this client directly, and not through this host? */
static bool is_hairpin(struct ringlb_net *rn, const struct ringlb_opening *o,
		       const struct dst_entry *to_backend)
{
	const struct ringlb_tuple *t = o->request;
	struct dst_entry *to_client;
	bool hairpin;

	to_client = ringlb_route(rn->net, t->addr, t->words, o->lineup->opts.mark, NULL);
	if (!to_client)
		return false;
	hairpin = to_client->dev == to_backend->dev &&
		  (ringlb_host_is(rn, t->addr, t->words, RINGLB_ROLE_BACKEND) ||
		   (!ringlb_route_has_gateway(to_client) &&
		    !ringlb_route_has_gateway(to_backend)));
	dst_release(to_client);
	return hairpin;
}

/* Leaves @pool empty if the source stays as it is. False with no route. */
static noinline bool find_snat_pool(struct ringlb_net *rn,
				    const struct ringlb_opening *o, struct pool *pool)
{
	const struct ringlb_options *opts = &o->lineup->opts;
	const struct ringlb_addr *addr = &o->backend->addr;
	bool range = opts->snat == RINGLB_SNAT_RANGE;
	u32 low = addr->words - 1;
	struct dst_entry *dst;

	dst = ringlb_route(rn->net, addr->word, addr->words, opts->mark,
			   range ? NULL : pool->first);
	if (!dst)
		return false;

	/* The replies of a backend on this host pass the hooks anyway. */
	if (!ringlb_route_is_local(dst) &&
	    (opts->snat != RINGLB_SNAT_HAIRPIN || is_hairpin(rn, o, dst)))
		pool->addrs = 1;
	if (pool->addrs && range) {
		ringlb_words_copy(pool->first, opts->snat_first.word, addr->words);
		pool->addrs += ntohl(opts->snat_last.word[low]) - ntohl(pool->first[low]);
	}
	dst_release(dst);
	return true;
}

static bool displace_locked(struct ringlb_net *rn, struct ringlb_flow *holder)
{
	if (holder->flags & RINGLB_OPEN)
		return false;
	ringlb_flow_remove_locked(rn, holder);
	return true;
}

/* Removes @holder if it only lingers. The lock of @mine is held. */
static bool displace(struct ringlb_net *rn, struct ringlb_shard *mine,
		     struct ringlb_flow *holder)
{
	struct ringlb_shard *theirs = ringlb_flow_shard(rn, holder);
	bool gone;

	if (theirs == mine)
		return displace_locked(rn, holder);
	if (!spin_trylock(&theirs->lock))
		return false;
	gone = displace_locked(rn, holder);
	spin_unlock(&theirs->lock);
	return gone;
}

/* As ringlb_key_insert(), but a holder that only lingers gives way. */
static struct ringlb_key *take_key(struct ringlb_net *rn, struct ringlb_shard *shard,
				   struct ringlb_key *key)
{
	struct ringlb_key *holder = ringlb_key_insert(rn, key);

	if (!IS_ERR_OR_NULL(holder) && displace(rn, shard, ringlb_key_flow(holder)))
		holder = ringlb_key_insert(rn, key);
	return holder;
}

/*
 * Inserts @key with a free destination from @pool. Its port is one that local
 * sockets do not pick, unless they pick all. Closed flows give theirs up last,
 * since the backend may still have them in TIME-WAIT.
 */
static noinline int allot_source(struct ringlb_net *rn, struct ringlb_shard *shard,
				 struct ringlb_key *key, const struct pool *pool)
{
	__be32 *addr = ringlb_tuple_addr(&key->tuple, RINGLB_DST);
	u32 low = key->tuple.words - 1, below, ports, size, tries, at, i;
	int local_first, local_last;

	inet_get_local_port_range(rn->net, &local_first, &local_last);
	below = max(local_first - FIRST_PORT, 0);
	ports = below + LAST_PORT - max(local_last, FIRST_PORT - 1);
	if (!ports) {
		ports = LAST_PORT - FIRST_PORT + 1;
		below = ports;
	}
	size = ports * pool->addrs;
	tries = min(size, PORT_TRIES);
	at = get_random_u32() % size;

	ringlb_words_copy(addr, pool->first, key->tuple.words);
	for (i = 0; i < 2 * tries; i++, at = (at + POOL_STEP % size) % size) {
		u32 port = at % ports;
		struct ringlb_key *holder;

		addr[low] = htonl(ntohl(pool->first[low]) + at / ports);
		key->tuple.port[RINGLB_DST] =
			htons(port < below ? FIRST_PORT + port : LAST_PORT - (port - below));
		holder = i < tries ? ringlb_key_insert(rn, key) : take_key(rn, shard, key);
		if (!holder || IS_ERR(holder))
			return PTR_ERR_OR_ZERO(holder);
	}
	return -EADDRNOTAVAIL;
}

/* Another flow of this client port has the backend: use another port for this. */
static noinline int remap_reply_key(struct ringlb_net *rn, struct ringlb_shard *shard,
				    struct ringlb_key *key)
{
	struct pool client = { .addrs = 1 };
	int err;

	ringlb_words_copy(client.first, ringlb_tuple_addr(&key->tuple, RINGLB_DST),
			  key->tuple.words);
	err = allot_source(rn, shard, key, &client);
	if (!err)
		ringlb_count(rn, RINGLB_COUNT_REMAPPED);
	return err;
}

/* Some flow already has the REPLY key. */
static noinline int contest_reply_key(struct ringlb_net *rn, struct ringlb_shard *shard,
				      struct ringlb_key *key, const struct ringlb_opening *o)
{
	struct ringlb_key *holder;

	/* Another CPU may have opened this very flow since the caller looked. */
	if (ringlb_key_find(rn, o->request))
		return -EEXIST;
	holder = take_key(rn, shard, key);
	if (!holder || IS_ERR(holder))
		return PTR_ERR_OR_ZERO(holder);
	return o->midstream ? -EADDRINUSE : remap_reply_key(rn, shard, key);
}

static int insert_key(struct ringlb_net *rn, struct ringlb_key *key)
{
	struct ringlb_key *holder = ringlb_key_insert(rn, key);

	return likely(!holder) ? 0 : PTR_ERR_OR_ZERO(holder) ?: -EEXIST;
}

/* The REQUEST key goes in last: no request is sent on before replies can return. */
static int insert_keys(struct ringlb_net *rn, struct ringlb_shard *shard,
		       struct ringlb_flow *flow, const struct ringlb_opening *o,
		       const struct pool *snat)
{
	struct ringlb_key *request = ringlb_flow_key(flow, RINGLB_KEY_REQUEST);
	struct ringlb_key *reply = ringlb_flow_key(flow, RINGLB_KEY_REPLY);
	int err;

	if (ringlb_flow_is_direct(flow))
		return insert_key(rn, request);

	err = insert_key(rn, reply);
	if (unlikely(err == -EEXIST))
		err = contest_reply_key(rn, shard, reply, o);
	if (unlikely(err))
		return err;

	if (snat->addrs) {
		err = allot_source(rn, shard, ringlb_flow_key(flow, RINGLB_KEY_RETURN), snat);
		if (err)
			goto remove_reply;
	}

	err = o->flags & RINGLB_DETACHED ? 0 : insert_key(rn, request);
	if (likely(!err))
		return 0;

	if (snat->addrs)
		ringlb_key_remove(rn, ringlb_flow_key(flow, RINGLB_KEY_RETURN));
remove_reply:
	ringlb_key_remove(rn, reply);
	return err;
}

static __always_inline struct ringlb_flow *flow_alloc(const struct ringlb_opening *o,
						      u8 nr_keys, unsigned int words)
{
	const struct ringlb_tuple *request = o->request;
	size_t key_size = ringlb_key_size(words);
	struct ringlb_backend *backend = o->backend;
	struct ringlb_flow *flow;
	struct ringlb_key *key;
	enum ringlb_kind kind;

	flow = kzalloc(sizeof(*flow) + nr_keys * key_size, GFP_ATOMIC | __GFP_NOWARN);
	if (!flow)
		return NULL;
	ringlb_backend_get(backend);
	flow->backend = backend;
	flow->used = (u32)jiffies;
	flow->flags = o->flags;
	flow->nr_keys = nr_keys;
	memcpy(flow->sender, o->sender, sizeof(flow->sender));

	key = (struct ringlb_key *)flow->keys;
	ringlb_tuple_make(&key->tuple, request->protocol, words,
			  request->addr, request->port[RINGLB_SRC],
			  request->addr + words, request->port[RINGLB_DST]);
	for (kind = RINGLB_KEY_REPLY; kind < nr_keys; kind++) {
		key = (void *)key + key_size;
		ringlb_reply_tuple(&key->tuple, request, backend, words);
		key->tuple.kind = kind;
	}
	return flow;
}

static struct ringlb_flow *fail_early(struct ringlb_opening *o, enum ringlb_counter why)
{
	if (o->flags & RINGLB_OPEN)
		ringlb_backend_close(o->backend);
	o->failure = why;
	return NULL;
}

static struct ringlb_flow *fail_late(struct ringlb_net *rn, struct ringlb_opening *o,
				     int err)
{
	if (err == -EADDRINUSE)
		o->failure = RINGLB_COUNT_DROP_NOT_ADOPTED;
	else if (err == -EADDRNOTAVAIL || err == -EEXIST)
		o->failure = RINGLB_COUNT_DROP_NO_PORT;
	else
		o->failure = RINGLB_COUNT_DROP_NO_MEMORY;

	if (o->flags & RINGLB_DETACHED)
		return NULL;
	return ringlb_flow_find(rn, o->request, RINGLB_KEY_REQUEST);
}

static void count_opened(struct ringlb_net *rn, const struct ringlb_opening *o)
{
	if (!(o->flags & RINGLB_OPEN))
		return;
	ringlb_stats_inc(o->backend->stats, RINGLB_STAT_PLACED);
	if (o->flags & RINGLB_ANSWERED)
		ringlb_count(rn, RINGLB_COUNT_LEARNED);
	else
		ringlb_count(rn, o->midstream ? RINGLB_COUNT_ADOPTED : RINGLB_COUNT_PLACED);
}

/**
 * ringlb_flow_open - enter a flow in the table
 * @rn: the namespace
 * @o: what to open
 *
 * Context: RCU read side, BH off.
 * Return: the flow, which is another CPU's if that was first with the same
 * request; or NULL, with @o->failure set.
 */
struct ringlb_flow *ringlb_flow_open(struct ringlb_net *rn, struct ringlb_opening *o)
{
	const struct ringlb_options *opts = &o->lineup->opts;
	struct ringlb_shard *shard;
	struct ringlb_flow *flow;
	struct pool snat = {};
	u8 nr_keys;
	int err;

	if (opts->snat != RINGLB_SNAT_OFF && !find_snat_pool(rn, o, &snat))
		return fail_early(o, RINGLB_COUNT_DROP_NO_ROUTE);
	if (snat.addrs && o->midstream)
		return fail_early(o, RINGLB_COUNT_DROP_NOT_ADOPTED);
	if (!reserve_entry(rn, o))
		return fail_early(o, RINGLB_COUNT_DROP_TABLE_FULL);

	/* The commonest kind gets code with its sizes known. */
	nr_keys = opts->mode != RINGLB_MODE_NAT ? 1 : snat.addrs ? 3 : 2;
	if (nr_keys == 2 && ringlb_is_ipv4(o->request->words))
		flow = flow_alloc(o, 2, RINGLB_IPV4_WORDS);
	else
		flow = flow_alloc(o, nr_keys, o->request->words);
	if (!flow) {
		atomic_dec(&rn->entries);
		return fail_early(o, RINGLB_COUNT_DROP_NO_MEMORY);
	}

	shard = &rn->shards[ringlb_shard_index(rn, o->request)];
	spin_lock(&shard->lock);
	err = insert_keys(rn, shard, flow, o, &snat);
	if (likely(!err))
		ringlb_flow_enlist(shard, flow);
	else
		ringlb_flow_release(rn, flow);
	spin_unlock(&shard->lock);

	if (unlikely(err))
		return fail_late(rn, o, err);
	count_opened(rn, o);
	return flow;
}
