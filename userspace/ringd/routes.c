// SPDX-License-Identifier: GPL-2.0
#include "routes.h"

#include <errno.h>

#include "client/rtnetlink.h"
#include "loop.h"

struct route {
	struct address vip;
	u8 length;	/* of its prefix */
	enum wish wish;
	bool present;
};

static u8 route_table;

int routes_init(u8 table, struct error *err)
{
	route_table = table;
	return rtnetlink_open(err);
}

static void append(struct routes *routes, const struct route *route)
{
	routes->items = grow(routes->items, routes->count, sizeof(*route));
	routes->items[routes->count++] = *route;
}

void routes_add(struct routes *routes, const struct ringlb_match *match, enum wish wish)
{
	if (!match->fwmark)
		append(routes, &(struct route){ match_address(match), match_prefix_length(match), wish });
}

static struct nlmsghdr *start(u16 type, u16 flags, const struct route *to)
{
	struct nlmsghdr *message = rtnetlink_start_route(type, flags, to ? &to->vip : NULL);
	struct rtmsg *route = mnl_nlmsg_get_payload(message);

	route->rtm_dst_len = to ? to->length : 0;
	route->rtm_table = route_table;
	route->rtm_protocol = ROUTE_PROTOCOL;
	route->rtm_type = RTN_BLACKHOLE;
	return message;
}

static int read_destination(const struct nlattr *attribute, void *context)
{
	size_t size = mnl_attr_get_payload_len(attribute);
	struct address *vip = context;

	if (mnl_attr_get_type(attribute) == RTA_DST && size <= sizeof(vip->word))
		memcpy(vip->word, mnl_attr_get_payload(attribute), size);
	return MNL_CB_OK;
}

static int read_route(const struct nlmsghdr *reply, void *routes)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(reply);
	struct route route = {
		.vip.words = header->rtm_family == AF_INET ? RINGLB_IPV4_WORDS : RINGLB_IPV6_WORDS,
		.length = header->rtm_dst_len,
		.present = true,
	};

	mnl_attr_parse(reply, sizeof(*header), read_destination, &route.vip);
	if (header->rtm_table == route_table && header->rtm_protocol == ROUTE_PROTOCOL &&
	    header->rtm_type == RTN_BLACKHOLE)
		append(routes, &route);
	return MNL_CB_OK;
}

static struct text route_text(const struct route *route)
{
	struct text address = address_text(&route->vip);

	return route->length == 32 * route->vip.words ? address : text_of("%s/%u", address.s, route->length);
}

static int settle(const struct route *route, struct error *err)
{
	bool add = !route->present;

	if (route->wish != (add ? WISH_ADD : WISH_NONE))
		return 0;
	if (rtnetlink_talk(add ? start(RTM_NEWROUTE, NLM_F_ACK | NLM_F_CREATE | NLM_F_EXCL, route) :
				 start(RTM_DELROUTE, NLM_F_ACK, route), NULL, NULL))
		return failure(err, errno, "cannot %s the route to %s in table %u: %s",
			       add ? "add" : "delete", route_text(route).s, route_table,
			       strerror(errno));
	log_line(add ? "%s is announced" : "%s is withdrawn: no service that announces it has a usable backend",
		 route_text(route).s);
	return 0;
}

static int compare_routes(const void *left, const void *right)
{
	const struct route *a = left, *b = right;

	return address_compare(&a->vip, &b->vip) ?: COMPARE(a->length, b->length);
}

static int settle_all(struct routes *routes, struct error *err)
{
	int result = 0;

	sort(routes->items, routes->count, sizeof(*routes->items), compare_routes);
	for (size_t i = 0; i < routes->count; i++) {
		struct route *route = &routes->items[i], *next = route + 1;

		if (i + 1 == routes->count || compare_routes(route, next)) {
			result |= settle(route, err);
			continue;
		}
		next->present |= route->present;
		if (route->wish > next->wish)
			next->wish = route->wish;
	}
	return result;
}

int routes_apply(struct routes *routes, struct error *err)
{
	int result;

	if (rtnetlink_talk(start(RTM_GETROUTE, NLM_F_DUMP, NULL), read_route, routes))
		result = failure(err, errno, "cannot read table %u: %s", route_table, strerror(errno));
	else
		result = settle_all(routes, err);
	free(routes->items);
	return result;
}
