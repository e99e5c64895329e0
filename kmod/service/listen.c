// SPDX-License-Identifier: GPL-2.0
/* Decides which service gets each port of a site, so that a packet needs only one search. */
#include <linux/slab.h>

#include "service/listen.h"
#include "service/memory.h"
#include "shared/nesting.h"

/* Those of the services that @vip has after the change. @stakes may be NULL, to count them. */
static size_t list_stakes(const struct ringlb_host *vip, struct ringlb_stake *stakes)
{
	struct ringlb_service *service;
	size_t count = 0;

	hlist_for_each_entry(service, &vip->services, vip_node)
		if (!service->named)
			count += ringlb_stakes_of(&ringlb_service_lineup(service)->opts.match,
						  service, stakes ? stakes + count : NULL);
	for (service = vip->arrivals; service; service = service->next_arrival)
		count += ringlb_stakes_of(&service->next->opts.match, service,
					  stakes ? stakes + count : NULL);
	return count;
}

/* Gives the ports from @from up to @end to @open, and beyond its span to those around it. */
static void give_ports(struct ringlb_ports *ports, const struct ringlb_stake *open,
		       u32 from, u32 end)
{
	for (; open && from < end; open = open->outer) {
		struct ringlb_span span = { from, min(open->span.last, end - 1) };

		ports->listener[ports->count].span = span;
		ports->listener[ports->count++].service = open->service;
		from = span.last + 1;
		while (open->outer && open->outer->span.last < from)
			open = open->outer;
	}
}

static struct ringlb_ports *flatten(const struct ringlb_stake *stakes, size_t count)
{
	struct ringlb_ports *ports;
	size_t i, room = count;

	/* An inner stake cuts the one around it in two. */
	for (i = 0; i < count; i++)
		room += !!stakes[i].outer;
	ports = ringlb_ports_alloc(room);
	for (i = 0; ports && i < count; i++)
		give_ports(ports, &stakes[i], stakes[i].span.first,
			   i + 1 < count ? stakes[i + 1].span.first : U32_MAX);
	return ports;
}

/* Makes the next ports of @vip. Fails with -EADDRINUSE if a port has no clear owner. */
int ringlb_listen_prepare(struct ringlb_host *vip)
{
	size_t count = list_stakes(vip, NULL);
	struct ringlb_stake *stakes = kvmalloc_array(count, sizeof(*stakes), RINGLB_GFP);
	int err = -EADDRINUSE;

	if (!stakes)
		return -ENOMEM;
	list_stakes(vip, stakes);
	if (ringlb_stakes_nest(stakes, count)) {
		vip->next_ports = flatten(stakes, count);
		err = vip->next_ports ? 0 : -ENOMEM;
	}
	kvfree(stakes);
	return err;
}
