// SPDX-License-Identifier: GPL-2.0
#include "check/ping.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

#include "check/exchange.h"

/* The same in both families. */
struct echo {
	u8 type;
	u8 code;
	__be16 checksum;
	__be16 token[2];	/* the identifier and the sequence number */
};

static bool is_ipv4(const struct attempt *attempt)
{
	return address_family(&attempt->to.address) == AF_INET;
}

/* A raw socket gets all of the backend's ICMP, and in IPv4 the IP header too. */
static bool judge(struct attempt *attempt, const struct payload *request)
{
	const struct answer *answer = &attempt->answer;
	size_t skipped = is_ipv4(attempt) ? (answer->data[0] & 0xfU) * sizeof(u32) : 0;
	struct echo sent, reply;

	if (answer->length < skipped + sizeof(reply))
		return false;
	memcpy(&sent, request->data, sizeof(sent));
	memcpy(&reply, answer->data + skipped, sizeof(reply));
	if (reply.type != (is_ipv4(attempt) ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY) ||
	    memcmp(reply.token, sent.token, sizeof(sent.token)) != 0)
		return false;
	attempt_end(attempt, OUTCOME_PASSED, "answered");
	return true;
}

/* For IPv6, the kernel replaces it. */
static __be16 checksum(const struct echo *echo)
{
	u32 sum = (echo->type << 8) + ntohs(echo->token[0]) + ntohs(echo->token[1]);

	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return htons((u16)~sum);
}

void ping_start(struct attempt *attempt)
{
	struct echo echo = { .type = is_ipv4(attempt) ? ICMP_ECHO : ICMP6_ECHO_REQUEST };
	struct payload request = { .length = sizeof(echo) };

	arc4random_buf(echo.token, sizeof(echo.token));
	echo.checksum = checksum(&echo);
	memcpy(request.data, &echo, sizeof(echo));
	exchange_start(attempt, &request, judge);
}
