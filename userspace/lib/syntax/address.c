// SPDX-License-Identifier: GPL-2.0
#include "syntax/address.h"

#include <endian.h>
#include <netinet/in.h>

#include "shared/rules.h"
#include "syntax/value.h"

static bool is_ipv4(const struct address *address)
{
	return address->words == RINGLB_IPV4_WORDS;
}

static struct in6_addr as_ipv6(const struct address *address)
{
	struct in6_addr ip;

	memcpy(&ip, address->word, sizeof(ip));
	return ip;
}

int address_compare(const struct address *a, const struct address *b)
{
	if (a->words != b->words)
		return COMPARE(a->words, b->words);
	for (unsigned int i = 0; i < a->words; i++)
		if (a->word[i] != b->word[i])
			return COMPARE(ntohl(a->word[i]), ntohl(b->word[i]));
	return 0;
}

int address_family(const struct address *address)
{
	return is_ipv4(address) ? AF_INET : AF_INET6;
}

const char *address_family_name(const struct address *address)
{
	return is_ipv4(address) ? "IPv4" : "IPv6";
}

struct ringlb_addr address_shared(const struct address *address)
{
	struct ringlb_addr shared = { .words = address->words };

	memcpy(shared.word, address->word, sizeof(shared.word));
	return shared;
}

bool address_is_loopback(const struct address *address)
{
	struct ringlb_addr shared = address_shared(address);

	return ringlb_addr_is_loopback(&shared);
}

const char *address_fault(const struct address *address)
{
	struct ringlb_addr shared = address_shared(address);

	switch (ringlb_addr_fault(&shared)) {
	case RINGLB_ADDR_VALID:
		break;
	case RINGLB_ADDR_UNSPECIFIED:
		return "is the unspecified address; give a host's own address";
	case RINGLB_ADDR_MULTICAST:
		return "is a multicast address; give a unicast one";
	case RINGLB_ADDR_BROADCAST:
		return "is the broadcast address; give a unicast one";
	case RINGLB_ADDR_LINK_LOCAL:
		return "is a link-local address; give a global or unique local one";
	case RINGLB_ADDR_MAPPED:
		return "is an IPv4-mapped address; write it as plain IPv4";
	}
	return NULL;
}

u32 address_distance(const struct address *first, const struct address *last)
{
	return ntohl(last->word[last->words - 1]) - ntohl(first->word[first->words - 1]);
}

struct text address_text(const struct address *address)
{
	return endpoint_text(&(struct endpoint){ .address = *address });
}

bool address_scan(const char *text, size_t length, struct address *address)
{
	char copy[INET6_ADDRSTRLEN] = "";

	if (length >= sizeof(copy))
		return false;
	memcpy(copy, text, length);
	*address = (struct address){
		.words = strchr(copy, ':') ? RINGLB_IPV6_WORDS : RINGLB_IPV4_WORDS,
	};
	return inet_pton(address_family(address), copy, address->word) == 1;
}

int endpoint_compare(const struct endpoint *a, const struct endpoint *b)
{
	return address_compare(&a->address, &b->address) ?: COMPARE(a->port, b->port);
}

struct text endpoint_text(const struct endpoint *endpoint)
{
	struct text text;

	ringlb_identity(text.s, endpoint->address.word, endpoint->address.words, endpoint->port);
	return text;
}

socklen_t endpoint_sockaddr(const struct endpoint *endpoint, struct sockaddr_storage *out)
{
	struct sockaddr_in ipv4 = {
		.sin_family = AF_INET,
		.sin_port = htons(endpoint->port),
		.sin_addr.s_addr = endpoint->address.word[0],
	};
	struct sockaddr_in6 ipv6 = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(endpoint->port),
		.sin6_addr = as_ipv6(&endpoint->address),
	};

	if (is_ipv4(&endpoint->address)) {
		memcpy(out, &ipv4, sizeof(ipv4));
		return sizeof(ipv4);
	}
	memcpy(out, &ipv6, sizeof(ipv6));
	return sizeof(ipv6);
}

/* Returns what follows the address, or NULL if @word does not start with one. */
static const char *scan_host(const char *word, struct address *address)
{
	const char *end = word + strcspn(word, ":/");

	if (*word == '[') {
		end = strchr(word, ']');
		if (!end || !address_scan(word + 1, end - word - 1, address) || is_ipv4(address))
			return NULL;
		return end + 1;
	}
	if (*end == ':' && strchr(end + 1, ':'))
		end = strchrnul(end, '/');
	return address_scan(word, end - word, address) ? end : NULL;
}

const char *scan_port(const char *text, u16 min, u16 *port)
{
	u64 value;
	const char *end = scan_digits(text, &value);

	if (!end || value < min || value > UINT16_MAX || (*text == '0' && end > text + 1))
		return NULL;
	*port = (u16)value;
	return end;
}

static const char *address_mend(const char *word)
{
	if (strstr(word, "//"))
		return "give an address, not a URL";
	if (*word == '[' || strchr(word, ':') != strrchr(word, ':'))
		return "write IPv6 as 2001:db8::1, or with a port as [2001:db8::1]:80";
	if (strspn(word, "0123456789.") < strcspn(word, ":/"))
		return "give numbers, as in 192.0.2.1:80, since names are not looked up";
	return "write four numbers from 0 to 255 with no leading zeros, as in 192.0.2.1:80";
}

const char *parse_host(const char *word, struct address *address, struct error *err)
{
	const char *rest = scan_host(word, address);

	if (!rest)
		error_set(err, STATUS_MISTAKE, 0, WORD " is not an address; %s", word, address_mend(word));
	return rest;
}

static int parse_port(const char *word, const char *rest, u16 min, u16 *port, struct error *err)
{
	if (strchr(rest, '/'))
		return mistake(err, WORD " is not an address; give one address, with no prefix length or URL",
			       word);
	rest = *rest == ':' ? scan_port(rest + 1, min, port) : NULL;
	if (rest && (*rest == '-' || *rest == ','))
		return mistake(err, WORD " has a %s of ports; give one port, or none to keep the client's",
			       word, *rest == '-' ? "range" : "list");
	if (!rest || *rest)
		return mistake(err, WORD " has a bad port; give a number from %u to 65535 after the colon",
			       word, min);
	return 0;
}

int parse_endpoint(struct words *words, enum port_rule rule, struct endpoint *endpoint)
{
	const char *word = words_take(words, "an address, such as 192.0.2.1:80"), *rest;

	if (!word)
		return -1;
	*endpoint = (struct endpoint){};
	rest = parse_host(word, &endpoint->address, words->err);
	if (!rest)
		return -1;
	if (*rest)
		return parse_port(word, rest, rule != PORT_MAY_BE_ZERO, &endpoint->port, words->err);
	if (rule == PORT_REQUIRED)
		return mistake(words->err, WORD " has no port; write it as %s", word,
			       is_ipv4(&endpoint->address) ? "ADDRESS:PORT" : "[ADDRESS]:PORT");
	return 0;
}
