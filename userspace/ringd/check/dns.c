// SPDX-License-Identifier: GPL-2.0
#include "check/dns.h"

#include <arpa/nameser.h>

#include "check/exchange.h"

/* Over TCP, a message follows its length. */
static size_t prefix_size(const struct attempt *attempt)
{
	return attempt->protocol == IPPROTO_TCP ? NS_INT16SZ : 0;
}

static struct text error_text(unsigned int code)
{
	static const char *const names[] = {
		[ns_r_formerr] = "FORMERR", [ns_r_servfail] = "SERVFAIL", [ns_r_nxdomain] = "NXDOMAIN",
		[ns_r_notimpl] = "NOTIMP", [ns_r_refused] = "REFUSED",
	};

	return code < ARRAY_SIZE(names) ? text_of("answered %s", names[code]) :
					  text_of("answered with error %u", code);
}

static bool judge(struct attempt *attempt, const struct payload *request)
{
	size_t prefix = prefix_size(attempt);
	HEADER query, reply;

	if (attempt->answer.length < prefix + sizeof(reply))
		return false;
	memcpy(&query, request->data + prefix, sizeof(query));
	memcpy(&reply, attempt->answer.data + prefix, sizeof(reply));
	if (reply.id != query.id || !reply.qr)
		attempt_end(attempt, OUTCOME_FAILED, "the answer is not a reply to the DNS query");
	else if (reply.rcode)
		attempt_end(attempt, OUTCOME_FAILED, error_text(reply.rcode).s);
	else
		attempt_end(attempt, OUTCOME_PASSED, "answered");
	return true;
}

/* The parser has made sure that the name and its labels fit. */
static u8 *put_name(u8 *at, const char *name)
{
	while (*name && *name != '.') {
		size_t length = strcspn(name, ".");

		*at++ = (u8)length;
		at = mempcpy(at, name, length);
		name += length + !!name[length];
	}
	*at++ = 0;
	return at;
}

void dns_start(struct attempt *attempt)
{
	const HEADER header = { .id = (u16)arc4random(), .rd = 1, .qdcount = htons(1) };
	struct payload query = {};
	u8 *start = (u8 *)query.data, *at = start + prefix_size(attempt);

	at = mempcpy(at, &header, sizeof(header));
	at = put_name(at, attempt_check(attempt)->method.request.data);
	NS_PUT16(ns_t_a, at);
	NS_PUT16(ns_c_in, at);
	query.length = (u16)(at - start);
	if (prefix_size(attempt))
		NS_PUT16(query.length - NS_INT16SZ, start);
	exchange_start(attempt, &query, judge);
}
