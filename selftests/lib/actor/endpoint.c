// SPDX-License-Identifier: GPL-2.0
/*
 * Addresses and ports of either family, as text, as bytes and for sockets.
 *
 * spell ADDR[:PORT]
 *	Answers with it as every other answer would spell it.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "actor.h"

bool is_ipv4(const struct endpoint *endpoint)
{
	return IN6_IS_ADDR_V4MAPPED(&endpoint->addr);
}

size_t address_size(const struct endpoint *endpoint)
{
	return is_ipv4(endpoint) ? 4 : 16;
}

const void *address_bytes(const struct endpoint *endpoint)
{
	return endpoint->addr.s6_addr + 16 - address_size(endpoint);
}

struct endpoint endpoint_from_bytes(const void *bytes, size_t size)
{
	struct endpoint endpoint = { .addr.s6_addr = { [10] = 0xff, [11] = 0xff } };

	memcpy(endpoint.addr.s6_addr + 16 - size, bytes, size);
	return endpoint;
}

struct endpoint endpoint_from_socket(const struct sockaddr_in6 *address)
{
	return (struct endpoint){ .addr = address->sin6_addr, .port = ntohs(address->sin6_port) };
}

struct sockaddr_in6 endpoint_to_socket(const struct endpoint *endpoint)
{
	return (struct sockaddr_in6){
		.sin6_family = AF_INET6,
		.sin6_addr = endpoint->addr,
		.sin6_port = htons(endpoint->port),
	};
}

struct endpoint endpoint_word(void)
{
	const char *text = word();
	bool ipv6 = text[0] == '[';
	size_t length = strcspn(text + ipv6, ipv6 ? "]" : ":");
	char address[INET6_ADDRSTRLEN], *end;
	struct endpoint endpoint;
	struct in6_addr bytes;

	snprintf(address, sizeof(address), "%.*s", (int)length, text + ipv6);
	if (inet_pton(ipv6 ? AF_INET6 : AF_INET, address, &bytes) != 1)
		fail("'%s' is not an address", text);
	endpoint = endpoint_from_bytes(&bytes, ipv6 ? 16 : 4);

	text = strchr(text + ipv6 + length, ':');
	if (text) {
		endpoint.port = strtoul(text + 1, &end, 10);
		endpoint.last_port = *end == '-' ? strtoul(end + 1, NULL, 10) : endpoint.port;
	}
	return endpoint;
}

struct endpoint_text endpoint_format(const struct endpoint *endpoint)
{
	char address[INET6_ADDRSTRLEN], port[sizeof(":65535")] = "";
	bool ipv4 = is_ipv4(endpoint);
	struct endpoint_text out;

	inet_ntop(ipv4 ? AF_INET : AF_INET6, address_bytes(endpoint), address, sizeof(address));
	if (endpoint->port)
		snprintf(port, sizeof(port), ":%u", endpoint->port);
	snprintf(out.text, sizeof(out.text), ipv4 ? "%s%s" : "[%s]%s", address, port);
	return out;
}

int protocol_word(void)
{
	if (keyword("tcp"))
		return IPPROTO_TCP;
	if (keyword("udp"))
		return IPPROTO_UDP;
	if (keyword("sctp"))
		return IPPROTO_SCTP;
	fail("'%s' is not a protocol", word());
}

COMMAND(spell)
{
	struct endpoint endpoint = endpoint_word();

	say("%s", TEXT(&endpoint));
}
