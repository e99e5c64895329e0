// SPDX-License-Identifier: GPL-2.0
/*
 * Damaged input for the module, the same for the same SEED.
 *
 * truncate WIRE PACKET
 *	Sends PACKET cut to every length, once with the IP header made to agree and
 *	once without.
 * damage WIRE SEED COUNT PACKET
 *	Sends COUNT copies of PACKET, each with a few bytes of its headers changed.
 * fuzz_netlink NS SEED COUNT SERVICE
 *	Stages COUNT damaged copies of SERVICE and commits them, and after each sends
 *	records of flows and a damaged request of another kind.
 *	Answers "COMMITTED REFUSED SILENT", the last being refusals that came with no
 *	sentence.
 */
#include <linux/genetlink.h>
#include <stdlib.h>
#include <string.h>

#include "genl.h"
#include "packet.h"

/* Deep enough for the ports that an ICMPv6 error quotes behind extension headers. */
#define HEADER_BYTES 140

static __thread unsigned int seed;

static size_t below(size_t limit)
{
	return (size_t)rand_r(&seed) % limit;
}

static void damage_bytes(__u8 *bytes, size_t size)
{
	static const __u8 edges[] = { 0, 1, 4, 6, 17, 43, 44, 58, 60, 0x7f, 0x80, 0xff };

	for (size_t left = size ? 1 + below(3) : 0; left; left--) {
		__u8 *byte = bytes + below(size);

		switch (below(3)) {
		case 0:
			*byte ^= 1 << below(8);
			break;
		case 1:
			*byte = edges[below(sizeof(edges))];
			break;
		default:
			*byte = below(256);
		}
	}
}

COMMAND(truncate)
{
	const struct wire *wire = wire_word();
	struct packet packet, sealed;
	struct recipe recipe;

	recipe_words(&recipe);
	craft(&packet, &recipe);
	sealed = packet;
	while (--packet.size) {
		must(wire_write(wire, &packet, &recipe), "write");
		sealed.size = packet.size;
		craft_seal(&sealed, is_ipv4(&recipe.to));
		must(wire_write(wire, &sealed, &recipe), "write");
	}
}

COMMAND(damage)
{
	const struct wire *wire = wire_word();
	unsigned long count, taken = 0;
	struct packet packet, whole;
	struct recipe recipe;

	seed = number();
	count = number();
	recipe_words(&recipe);
	craft(&whole, &recipe);
	while (count--) {
		if (recipe.fragments)
			craft_fragment(&packet, &whole, &recipe, count % 2, count / 2);
		else
			memcpy(&packet, &whole, offsetof(struct packet, bytes) + whole.size);
		damage_bytes(packet.bytes, packet.size < HEADER_BYTES ? packet.size : HEADER_BYTES);
		if (!below(8))
			packet.size = 1 + below(packet.size);
		/* Most should get past the stack's own checks. */
		if (below(8))
			craft_seal(&packet, is_ipv4(&recipe.to));
		/* The tap itself refuses some that do not fit their offload. */
		taken += wire_write(wire, &packet, &recipe) > 0;
	}
	say("%lu", taken);
}

struct tally {
	unsigned long committed, refused, silent;
};

static bool send_message(struct tally *tally)
{
	if (!genl_try(NULL, NULL))
		return true;
	tally->refused++;
	tally->silent += !genl_reason()[0];
	return false;
}

static bool send_damaged(struct nlmsghdr *message, struct tally *tally)
{
	size_t size = mnl_nlmsg_get_payload_len(message) - GENL_HDRLEN;

	if (size && !below(8))
		message->nlmsg_len -= 1 + below(size);
	else
		damage_bytes(mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN), size);
	return send_message(tally);
}

/* A request that names the service, and one of its backends if it needs to. */
static struct nlmsghdr *other_request(const struct nlattr *service)
{
	static const __u8 commands[] = {
		RINGLB_CMD_GET_SERVICES, RINGLB_CMD_GET_FLOWS, RINGLB_CMD_LOOKUP,
		RINGLB_CMD_SET_HEALTH, RINGLB_CMD_PIN, RINGLB_CMD_PUT_BACKENDS,
		RINGLB_CMD_DEL_SERVICE,
	};
	const struct nlattr *backend = mnl_attr_next(service);
	__u8 command = commands[below(sizeof(commands))];
	bool dump = command == RINGLB_CMD_GET_SERVICES || command == RINGLB_CMD_GET_FLOWS;
	struct nlmsghdr *message = genl_message(command, dump ? NLM_F_DUMP : 0);
	struct attrs attrs = genl_nested(service);
	const struct nlattr *address = attrs.of[RINGLB_A_SERVICE_ADDR];

	if (command != RINGLB_CMD_PUT_BACKENDS)
		mnl_attr_put_strz(message, RINGLB_A_NAME,
				  mnl_attr_get_str(attrs.of[RINGLB_A_SERVICE_NAME]));
	if (command == RINGLB_CMD_LOOKUP || command == RINGLB_CMD_PIN) {
		mnl_attr_put(message, RINGLB_A_CLIENT_ADDR, mnl_attr_get_payload_len(address),
			     mnl_attr_get_payload(address));
		mnl_attr_put_u16(message, RINGLB_A_CLIENT_PORT, below(65536));
	}
	if (command == RINGLB_CMD_SET_HEALTH || command == RINGLB_CMD_PIN ||
	    command == RINGLB_CMD_PUT_BACKENDS)
		mnl_attr_put(message, backend->nla_type, mnl_attr_get_payload_len(backend),
			     mnl_attr_get_payload(backend));
	return message;
}

/* A record of one of the service's flows, from a few clients, so that records meet. */
static struct nlmsghdr *record_request(const struct nlattr *service)
{
	struct attrs of_service = genl_nested(service), of_backend = genl_nested(mnl_attr_next(service));
	const struct nlattr *backend = of_backend.of[RINGLB_A_BACKEND_ADDR];
	const struct nlattr *vip = of_service.of[RINGLB_A_SERVICE_ADDR];
	struct nlmsghdr *message = genl_message(RINGLB_CMD_PUT_FLOWS, 0);
	struct nlattr *nest = mnl_attr_nest_start(message, RINGLB_A_FLOW);
	const struct {
		const struct nlattr *addr;
		__u16 addr_type, port;
	} ends[] = {
		{ backend, RINGLB_A_FLOW_CLIENT_ADDR, below(4) },
		{ vip, RINGLB_A_FLOW_VIRTUAL_ADDR, genl_number(of_service.of[RINGLB_A_SERVICE_PORT]) },
		{ backend, RINGLB_A_FLOW_BACKEND_ADDR, genl_number(of_backend.of[RINGLB_A_BACKEND_PORT]) },
		{ below(2) ? vip : backend, RINGLB_A_FLOW_SOURCE_ADDR, below(4) },
	};

	mnl_attr_put_u8(message, RINGLB_A_FLOW_PROTOCOL,
			genl_number(of_service.of[RINGLB_A_SERVICE_PROTOCOL]));
	for (size_t i = 0; i < sizeof(ends) / sizeof(*ends); i++) {
		mnl_attr_put(message, ends[i].addr_type, mnl_attr_get_payload_len(ends[i].addr),
			     mnl_attr_get_payload(ends[i].addr));
		mnl_attr_put_u16(message, ends[i].addr_type + 1, ends[i].port);
	}
	mnl_attr_put_u8(message, RINGLB_A_FLOW_STATE, below(RINGLB_FLOW_TIE + 1));
	if (below(2))
		mnl_attr_put(message, below(4) ? RINGLB_A_FLOW_HINT : RINGLB_A_FLOW_ENDED, 0, "");
	mnl_attr_nest_end(message, nest);
	return message;
}

COMMAND(fuzz_netlink)
{
	struct nlattr attrs[1024] = {};
	struct tally tally = {};
	struct nlmsghdr *message;
	unsigned long count;
	size_t size;

	genl_open(word());
	seed = number();
	count = number();
	message = service_words();
	size = mnl_nlmsg_get_payload_len(message) - GENL_HDRLEN;
	if (size > sizeof(attrs))
		fail("the service is too long");
	memcpy(attrs, mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN), size);
	if (size == attrs->nla_len)
		fail("the service needs a backend");

	while (count--) {
		genl_message(RINGLB_CMD_BEGIN, 0);
		genl_call(NULL, NULL);
		message = genl_message(RINGLB_CMD_PUT_SERVICE, 0);
		memcpy(mnl_nlmsg_put_extra_header(message, size), attrs, size);
		send_damaged(message, &tally);

		message = genl_message(RINGLB_CMD_COMMIT, 0);
		mnl_attr_put_u32(message, RINGLB_A_STAGED, 1);
		tally.committed += below(8) ? send_message(&tally) : send_damaged(message, &tally);

		genl_message(RINGLB_CMD_BEGIN, 0);
		genl_call(NULL, NULL);
		record_request(attrs);
		send_message(&tally);
		send_damaged(record_request(attrs), &tally);
		send_damaged(other_request(attrs), &tally);
	}
	say("%lu %lu %lu", tally.committed, tally.refused, tally.silent);
}
