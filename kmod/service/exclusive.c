// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "service/exclusive.h"
#include "shared/rules.h"

static void touch(struct list_head *hosts, struct ringlb_host *host)
{
	if (list_empty(&host->exclusive_touched))
		list_add_tail(&host->exclusive_touched, hosts);
}

/* The backend of @member goes on using the same ports, in the same way. */
static bool keeps_use(const struct ringlb_lineup *lineup, const struct ringlb_member *member)
{
	const struct ringlb_member *old = member->backend->member;
	const struct ringlb_options *now = &lineup->opts, *was;

	if (!old)
		return false;
	was = &ringlb_service_lineup(lineup->service)->opts;
	return old->port == member->port && ringlb_match_equal(&was->match, &now->match) &&
	       was->mode == now->mode && was->exclusive == now->exclusive;
}

/* Of a lineup whose members have their backends. */
void ringlb_exclusive_note_staged(struct list_head *hosts, const struct ringlb_lineup *lineup)
{
	const struct ringlb_member *member;

	ringlb_for_each_member(member, lineup) {
		struct ringlb_host *host = member->backend->host;

		if ((lineup->opts.exclusive || rcu_access_pointer(host->exclusive)) &&
		    !keeps_use(lineup, member))
			touch(hosts, host);
	}
}

/* Of a lineup that the change replaces or deletes, once every backend is staged. */
void ringlb_exclusive_note_running(struct list_head *hosts, const struct ringlb_lineup *lineup)
{
	const struct ringlb_member *member;

	if (!lineup->opts.exclusive)
		return;
	ringlb_for_each_member(member, lineup)
		if (!member->backend->next)
			touch(hosts, member->backend->host);
}

/* Returns how many spans the backends of @host will use, and writes them unless @uses is NULL. */
static u32 find_uses(struct ringlb_host *host, struct ringlb_listener *uses)
{
	struct ringlb_backend *backend;
	u32 n, count = 0;

	hlist_for_each_entry(backend, &host->backends, host_node) {
		const struct ringlb_options *opts = ringlb_backend_next_options(backend);
		struct ringlb_listener use = { .backend = backend };
		u16 port = ringlb_backend_next_port(backend);

		for (n = 0; opts && ringlb_reply_span(opts, port, n, &use.span); n++, count++)
			if (uses)
				uses[count] = use;
	}
	return count;
}

static struct ringlb_ports *list_uses(struct ringlb_host *host)
{
	struct ringlb_ports *ports = ringlb_ports_alloc(find_uses(host, NULL));

	if (!ports)
		return NULL;
	ports->count = find_uses(host, ports->listener);
	ringlb_ports_sort(ports);
	return ports;
}

/* Drops the uses that are not exclusive. False if any clashes with one that is. */
static bool keep_exclusive(struct ringlb_ports *ports)
{
	struct ringlb_sweep sweep = {};
	u32 i, kept = 0;

	for (i = 0; i < ports->count; i++) {
		struct ringlb_listener listener = ports->listener[i];
		struct ringlb_use use = {
			.span = listener.span,
			.exclusive = ringlb_backend_next_options(listener.backend)->exclusive,
			.user = listener.backend,
		};

		if (ringlb_sweep_next(&sweep, &use))
			return false;
		if (use.exclusive)
			ports->listener[kept++] = listener;
	}
	ports->count = kept;
	return true;
}

/* Fails with -EADDRINUSE if an exclusive port would be shared. */
int ringlb_exclusive_prepare(struct list_head *hosts)
{
	struct ringlb_host *host;

	list_for_each_entry(host, hosts, exclusive_touched) {
		host->next_exclusive = list_uses(host);
		if (!host->next_exclusive)
			return -ENOMEM;
		if (!keep_exclusive(host->next_exclusive))
			return -EADDRINUSE;
		cond_resched();
	}
	return 0;
}

/* The tables hold no references, so this must come before any old lineup is freed. */
void ringlb_exclusive_publish(struct list_head *hosts)
{
	struct ringlb_host *host;

	list_for_each_entry(host, hosts, exclusive_touched)
		ringlb_ports_publish(host, &host->exclusive, &host->next_exclusive);
	ringlb_exclusive_release(hosts);
}

void ringlb_exclusive_release(struct list_head *hosts)
{
	struct ringlb_host *host, *next;

	list_for_each_entry_safe(host, next, hosts, exclusive_touched) {
		kvfree(host->next_exclusive);
		host->next_exclusive = NULL;
		list_del_init(&host->exclusive_touched);
	}
}
