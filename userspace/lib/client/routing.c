// SPDX-License-Identifier: GPL-2.0
#include "client/routing.h"

#include <errno.h>
#include <linux/neighbour.h>
#include <unistd.h>

#include "client/netlink.h"
#include "client/rtnetlink.h"

#define VRF_KIND	"vrf"

static int read_vrf(const struct nlmsghdr *reply, void *context)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(reply);
	const struct nlattr *info = rtnetlink_in_message(reply, sizeof(*link), IFLA_LINKINFO);
	const struct nlattr *kind = rtnetlink_in_nest(info, IFLA_INFO_KIND), *table;
	struct routing *routing = context;

	if (!kind || strcmp(mnl_attr_get_str(kind), VRF_KIND) != 0)
		return MNL_CB_OK;
	table = rtnetlink_in_nest(rtnetlink_in_nest(info, IFLA_INFO_DATA), IFLA_VRF_TABLE);
	if (table) {
		routing->vrfs = grow(routing->vrfs, routing->count, sizeof(struct vrf));
		routing->vrfs[routing->count++] = (struct vrf){ link->ifi_index,
								mnl_attr_get_u32(table) };
	}
	return MNL_CB_OK;
}

int routing_read(struct routing *routing, struct error *err)
{
	struct routing fresh = {};
	struct nlmsghdr *request;
	struct nlattr *nest;

	if (rtnetlink_open(err))
		return -1;
	/* Without that module, the kernel would ignore the filter and list every device. */
	if (access("/sys/module/" VRF_KIND, F_OK) && !access("/sys/module", F_OK)) {
		routing_free(routing);
		return 0;
	}
	request = rtnetlink_start(RTM_GETLINK, NLM_F_DUMP, sizeof(struct ifinfomsg));
	mnl_attr_put_u32(request, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	nest = mnl_attr_nest_start(request, IFLA_LINKINFO);
	mnl_attr_put_strz(request, IFLA_INFO_KIND, VRF_KIND);
	mnl_attr_nest_end(request, nest);
	if (rtnetlink_talk(request, read_vrf, &fresh)) {
		error_set(err, STATUS_FAILED, errno, "cannot list the VRFs: %s", strerror(errno));
		routing_free(&fresh);
		return -1;
	}
	routing_free(routing);
	*routing = fresh;
	return 0;
}

void routing_free(struct routing *routing)
{
	free(routing->vrfs);
	*routing = (struct routing){};
}

/* An IPv4 route can have an IPv6 gateway, which comes after its family. */
static struct address read_gateway(const struct nlmsghdr *reply)
{
	const struct nlattr *via = rtnetlink_in_message(reply, sizeof(struct rtmsg), RTA_VIA);
	const struct nlattr *attr = via ?: rtnetlink_in_message(reply, sizeof(struct rtmsg), RTA_GATEWAY);
	size_t skipped = via ? offsetof(struct rtvia, rtvia_addr) : 0;
	struct address gateway = {};

	if (attr) {
		gateway.words = (mnl_attr_get_payload_len(attr) - skipped) / sizeof(__be32);
		memcpy(gateway.word, (char *)mnl_attr_get_payload(attr) + skipped,
		       gateway.words * sizeof(__be32));
	}
	return gateway;
}

/* A lookup in a VRF can end in the host's own tables, whose addresses are not the VRF's. */
static int read_way(const struct nlmsghdr *reply, void *context)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(reply);
	const struct nlattr *table = rtnetlink_in_message(reply, sizeof(*route), RTA_TABLE);
	const struct nlattr *metrics = rtnetlink_in_message(reply, sizeof(*route), RTA_METRICS);
	struct way *way = context;

	way->routed = true;
	way->device = netlink_number(rtnetlink_in_message(reply, sizeof(*route), RTA_OIF));
	way->gateway = read_gateway(reply);
	way->mtu = netlink_number(rtnetlink_in_nest(metrics, RTAX_MTU));
	way->prefix = route->rtm_dst_len;
	way->on_link = route->rtm_type == RTN_UNICAST && route->rtm_protocol == RTPROT_KERNEL;
	way->local = route->rtm_type == RTN_LOCAL &&
		     (!way->vrf.device || (table && mnl_attr_get_u32(table) == way->vrf.table));
	return MNL_CB_STOP;
}

/* The kernel answers with one route, or with an error where there is none. */
struct way routing_lookup(struct vrf vrf, const struct address *to, u32 mark)
{
	struct nlmsghdr *request = rtnetlink_start_route(RTM_GETROUTE, 0, to);
	struct rtmsg *route = mnl_nlmsg_get_payload(request);
	struct way way = { .vrf = vrf };

	/* These ask for the route as its table has it. IPv6 always names the table. */
	route->rtm_flags = RTM_F_FIB_MATCH | (address_family(to) == AF_INET ? RTM_F_LOOKUP_TABLE : 0);
	if (vrf.device)
		mnl_attr_put_u32(request, RTA_OIF, vrf.device);
	if (mark)
		mnl_attr_put_u32(request, RTA_MARK, mark);
	rtnetlink_talk(request, read_way, &way);
	return way;
}

static int stop(const struct nlmsghdr *reply, void *context)
{
	return MNL_CB_STOP;
}

bool routing_passes(const struct address *from, const struct address *to, u32 device, u32 mark)
{
	struct nlmsghdr *request = rtnetlink_start_route(RTM_GETROUTE, 0, to);
	struct rtmsg *route = mnl_nlmsg_get_payload(request);

	route->rtm_src_len = from->words * 32;
	mnl_attr_put(request, RTA_SRC, from->words * sizeof(*from->word), from->word);
	mnl_attr_put_u32(request, RTA_IIF, device);
	mnl_attr_put_u32(request, RTA_MARK, mark);
	return !rtnetlink_talk(request, stop, NULL);
}

static int read_neighbour(const struct nlmsghdr *reply, void *context)
{
	const struct ndmsg *neighbour = mnl_nlmsg_get_payload(reply);

	*(bool *)context = neighbour->ndm_state & (NUD_INCOMPLETE | NUD_FAILED);
	return MNL_CB_STOP;
}

bool routing_neighbour_is_silent(u32 device, const struct address *address)
{
	struct nlmsghdr *request = rtnetlink_start(RTM_GETNEIGH, 0, sizeof(struct ndmsg));
	struct ndmsg *neighbour = mnl_nlmsg_get_payload(request);
	bool silent = false;

	neighbour->ndm_family = address_family(address);
	neighbour->ndm_ifindex = (int)device;
	mnl_attr_put(request, NDA_DST, address->words * sizeof(*address->word), address->word);
	rtnetlink_talk(request, read_neighbour, &silent);
	return silent;
}

bool routing_owns(const struct routing *routing, const struct address *address)
{
	for_each_of(const struct vrf, vrf, routing->vrfs, routing->count)
		if (routing_lookup(*vrf, address, 0).local)
			return true;
	return routing_lookup((struct vrf){}, address, 0).local;
}

/* A VIP on the host's own 'lo' may serve a VRF, so it counts only where there is a route. */
static unsigned int rank(const struct way *way, const struct service *service)
{
	struct address vip = match_address(&service->match);
	bool holds_vip = (way->vrf.device || way->routed) && !address_fault(&vip) &&
			 routing_lookup(way->vrf, &vip, 0).local;

	return holds_vip << 9 | way->routed << 8 | way->prefix;
}

struct way routing_to_backend(const struct routing *routing, const struct service *service,
			      const struct backend *backend)
{
	struct way best = routing_lookup((struct vrf){}, &backend->at.address, service->options.mark);
	unsigned int best_rank = routing->count ? rank(&best, service) : 0;

	for_each_of(const struct vrf, vrf, routing->vrfs, routing->count) {
		struct way way = routing_lookup(*vrf, &backend->at.address, service->options.mark);
		unsigned int its_rank = rank(&way, service);

		if (its_rank > best_rank) {
			best = way;
			best_rank = its_rank;
		}
	}
	return best;
}
