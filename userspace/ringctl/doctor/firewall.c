// SPDX-License-Identifier: GPL-2.0
#include "doctor/firewall.h"

#include <arpa/inet.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter_ipv4.h>

#include "client/netlink.h"
#include "doctor/host.h"

static u32 big_endian(const struct nlattr *attribute)
{
	return ntohl(netlink_number(attribute));
}

static int read_chain(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *table[NFTA_CHAIN_MAX + 1] = {}, *hook[NFTA_HOOK_MAX + 1] = {};
	const struct nfgenmsg *header = mnl_nlmsg_get_payload(reply);
	struct firewall *firewall = context;
	struct chain *chain;

	/* Its header is as long as generic netlink's. */
	netlink_parse(reply, table, ARRAY_SIZE(table));
	if (!table[NFTA_CHAIN_HOOK] || strcmp(mnl_attr_get_str(table[NFTA_CHAIN_TYPE]), "filter") != 0)
		return MNL_CB_OK;
	netlink_parse_nest(table[NFTA_CHAIN_HOOK], hook, ARRAY_SIZE(hook));

	firewall->chains = grow(firewall->chains, firewall->count, sizeof(*chain));
	chain = &firewall->chains[firewall->count++];
	*chain = (struct chain){
		.family = header->nfgen_family,
		.hook = big_endian(hook[NFTA_HOOK_HOOKNUM]),
		.priority = (int)big_endian(hook[NFTA_HOOK_PRIORITY]),
		.drops = big_endian(table[NFTA_CHAIN_POLICY]) == NF_DROP,
	};
	snprintf(chain->table, sizeof(chain->table), "%s", mnl_attr_get_str(table[NFTA_CHAIN_TABLE]));
	snprintf(chain->name, sizeof(chain->name), "%s", mnl_attr_get_str(table[NFTA_CHAIN_NAME]));
	return MNL_CB_OK;
}

static int read_flowtable(const struct nlmsghdr *reply, void *context)
{
	struct firewall *firewall = context;

	firewall->has_flowtable = true;
	return MNL_CB_OK;
}

static int dump(struct mnl_socket *socket, u16 type, mnl_cb_t handle, struct firewall *firewall)
{
	static _Alignas(struct nlmsghdr) char buffer[NETLINK_BUFFER_SIZE];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	int result = MNL_CB_OK;

	request->nlmsg_type = NFNL_SUBSYS_NFTABLES << 8 | type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	mnl_nlmsg_put_extra_header(request, sizeof(struct nfgenmsg));
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		return -1;
	while (result == MNL_CB_OK) {
		ssize_t size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));

		result = size < 0 ? -1 : mnl_cb_run(buffer, size, 0, 0, handle, firewall);
	}
	return result;
}

void firewall_read(struct firewall *firewall)
{
	struct mnl_socket *socket;

	*firewall = (struct firewall){};
	if (!host_has_module("nf_tables"))
		return;
	socket = mnl_socket_open2(NETLINK_NETFILTER, SOCK_CLOEXEC);
	firewall->hidden = !socket || dump(socket, NFT_MSG_GETCHAIN, read_chain, firewall) ||
			   dump(socket, NFT_MSG_GETFLOWTABLE, read_flowtable, firewall);
	if (socket)
		mnl_socket_close(socket);
}

void firewall_free(struct firewall *firewall)
{
	free(firewall->chains);
}

/* 0 if the request does not meet the chain between ringlb's two hooks. */
static unsigned int suspicion(const struct chain *chain, int family, bool local)
{
	bool main = chain->hook == (local ? NF_INET_LOCAL_IN : NF_INET_FORWARD);

	if (chain->family != NFPROTO_INET &&
	    chain->family != (family == AF_INET ? NFPROTO_IPV4 : NFPROTO_IPV6))
		return 0;
	if (!main && !(chain->hook == NF_INET_PRE_ROUTING && chain->priority > NF_IP_PRI_RAW) &&
	    !(chain->hook == NF_INET_POST_ROUTING && !local))
		return 0;
	return 1 + (chain->priority == NF_IP_PRI_FILTER) + 2 * main + 4 * chain->drops;
}

const struct chain *firewall_suspect(const struct firewall *firewall, int family, bool local)
{
	const struct chain *suspect = NULL;
	unsigned int most = 0;

	for_each_of(const struct chain, chain, firewall->chains, firewall->count) {
		if (suspicion(chain, family, local) > most) {
			most = suspicion(chain, family, local);
			suspect = chain;
		}
	}
	return suspect;
}

const char *chain_family(const struct chain *chain)
{
	if (chain->family == NFPROTO_INET)
		return "inet";
	return chain->family == NFPROTO_IPV4 ? "ip" : "ip6";
}

bool firewall_has_legacy(int family)
{
	FILE *in = fopen(family == AF_INET ? "/proc/net/ip_tables_names" :
					     "/proc/net/ip6_tables_names", "re");
	bool any = in && fgetc(in) != EOF;

	if (in)
		fclose(in);
	return any;
}
