// SPDX-License-Identifier: GPL-2.0
#include "client/attr.h"

#include <errno.h>
#include <sys/param.h>

#include "model/options.h"
#include "shared/text.h"

static void put_address(struct nlmsghdr *message, u16 type, const struct address *address)
{
	mnl_attr_put(message, type, address->words * sizeof(__be32), address->word);
}

static void put_flag_if(struct nlmsghdr *message, u16 type, bool set)
{
	if (set)
		mnl_attr_put(message, type, 0, "");
}

static void put_option(struct nlmsghdr *message, const struct service_option *option, u32 value,
		       u32 revision)
{
	u16 type = revision < option->revision ? option->former : option->attribute;

	if (option->width == sizeof(u8))
		mnl_attr_put_u8(message, type, value);
	else if (option->width == sizeof(u16))
		mnl_attr_put_u16(message, type, value);
	else
		mnl_attr_put_u32(message, type, value);
}

/* The words that older clients cannot read go apart, so that they can still read the rest. */
static void put_check(struct nlmsghdr *message, const struct service *service, u32 revision)
{
	char stored[RINGLB_MAX_CHECK + 1];
	size_t length = options_store(service, stored), former;

	if (!length)
		return;
	former = options_store_former(service);
	if (former)
		mnl_attr_put(message, RINGLB_A_SERVICE_CHECK, former, stored);
	if (length > former)
		mnl_attr_put(message, RINGLB_A_SERVICE_CHECK_MORE, length - former, stored + former);
	if (revision >= VERSION_TIERS)
		mnl_attr_put_u8(message, RINGLB_A_SERVICE_CHECKER, options_checker(&service->options));
}

static void put_options(struct nlmsghdr *message, const struct service *service, u32 revision)
{
	const struct options *options = &service->options;
	struct options defaults;

	options_init(&defaults, ringlb_match_protocol(&service->match));
	for_each_option(option)
		if (option->width && !option_equal(option, options, &defaults))
			put_option(message, option, option_get(option, options), revision);
	if (options->snat == RINGLB_SNAT_RANGE) {
		put_address(message, RINGLB_A_SERVICE_SNAT_FIRST, &options->snat_first);
		put_address(message, RINGLB_A_SERVICE_SNAT_LAST, &options->snat_last);
	}
	if (*options->group)
		mnl_attr_put_strz(message, RINGLB_A_SERVICE_GROUP, options->group);
	put_flag_if(message, RINGLB_A_SERVICE_LEAVING, service->leaving);
	put_check(message, service, revision);
}

/* The word for something in @service that is newer than @revision, or NULL. */
static const char *too_new(const struct service *service, u32 revision)
{
	struct options defaults;

	options_init(&defaults, ringlb_match_protocol(&service->match));
	for_each_option(option)
		if (option_revision(option, &service->options) > revision &&
		    !option_equal(option, &service->options, &defaults))
			return option->word;
	if (revision >= VERSION_CAPS)
		return NULL;
	for_each_backend(backend, service)
		if (backend->max_flows)
			return "max-flows";
	if (revision >= VERSION_TIERS)
		return NULL;
	for_each_backend(backend, service) {
		if (backend->leaving)
			return "drain-removed";
		if (backend->backup || backend->sets_health)
			return backend->backup ? "backup" : "health";
	}
	return service->leaving ? "drain-removed" : NULL;
}

int attr_check_revision(const struct service *service, u32 revision, struct error *err)
{
	const char *word = revision < RINGLB_GENL_VERSION ? too_new(service, revision) : NULL;

	if (!word && ringlb_match_revision(&service->match) <= revision)
		return 0;
	return failure(err, EOPNOTSUPP,
		       "service '%s' has '%s', which the loaded module is too old for; load the new one with 'ringlb-reload'",
		       service->name, word ?: match_text(&service->match).s);
}

static void put_match(struct nlmsghdr *message, const struct ringlb_match *match)
{
	struct address address = match_address(match);
	u8 protocols[ARRAY_SIZE(ringlb_protocols) + 1];
	unsigned int count = 0;

	while ((protocols[count] = ringlb_match_nth_protocol(match, count)))
		count++;
	mnl_attr_put_u8(message, RINGLB_A_SERVICE_PROTOCOL, protocols[0]);
	put_address(message, RINGLB_A_SERVICE_ADDR, &address);
	mnl_attr_put_u16(message, RINGLB_A_SERVICE_PORT, match->range[0].first);
	mnl_attr_put_u16(message, RINGLB_A_SERVICE_PORT_END, match->range[0].last);
	if (match->fwmark)
		mnl_attr_put_u32(message, RINGLB_A_SERVICE_FWMARK, match->fwmark);
	else if (count > 1)
		mnl_attr_put(message, RINGLB_A_SERVICE_PROTOCOLS, count, protocols);
	if (match->range_count > 1)
		mnl_attr_put(message, RINGLB_A_SERVICE_PORTS, match->range_count * sizeof(*match->range),
			     match->range);
	if (match->host_bits)
		mnl_attr_put_u8(message, RINGLB_A_SERVICE_PREFIX_LEN, match_prefix_length(match));
}

void attr_put_service(struct nlmsghdr *message, const struct service *service, u32 revision)
{
	struct nlattr *nest = mnl_attr_nest_start(message, RINGLB_A_SERVICE);

	mnl_attr_put_strz(message, RINGLB_A_SERVICE_NAME, service->name);
	put_match(message, &service->match);
	put_options(message, service, revision);
	mnl_attr_nest_end(message, nest);
}

static struct nlattr *start_backend(struct nlmsghdr *message, const struct endpoint *at)
{
	struct nlattr *nest = mnl_attr_nest_start(message, RINGLB_A_BACKEND);

	put_address(message, RINGLB_A_BACKEND_ADDR, &at->address);
	if (at->port)
		mnl_attr_put_u16(message, RINGLB_A_BACKEND_PORT, at->port);
	return nest;
}

void attr_put_backend(struct nlmsghdr *message, const struct backend *backend)
{
	struct nlattr *nest = start_backend(message, &backend->at);

	if (*backend->id)
		mnl_attr_put_strz(message, RINGLB_A_BACKEND_ID, backend->id);
	if (backend->weight != 1)
		mnl_attr_put_u16(message, RINGLB_A_BACKEND_WEIGHT, backend->weight);
	if (backend->sets_state)
		mnl_attr_put_u8(message, RINGLB_A_BACKEND_STATE, backend->state);
	if (backend->sets_deadline)
		mnl_attr_put_u32(message, RINGLB_A_BACKEND_DEADLINE, backend->deadline);
	if (backend->sets_health)
		mnl_attr_put_u8(message, RINGLB_A_BACKEND_HEALTH, backend->status.health);
	if (backend->max_flows)
		mnl_attr_put_u32(message, RINGLB_A_BACKEND_MAX_FLOWS, backend->max_flows);
	put_flag_if(message, RINGLB_A_BACKEND_BACKUP, backend->backup);
	put_flag_if(message, RINGLB_A_BACKEND_LEAVING, backend->leaving);
	mnl_attr_nest_end(message, nest);
}

void attr_put_endpoint(struct nlmsghdr *message, const struct endpoint *at)
{
	mnl_attr_nest_end(message, start_backend(message, at));
}

void attr_put_deletion(struct nlmsghdr *message, const struct endpoint *at)
{
	struct nlattr *nest = start_backend(message, at);

	put_flag_if(message, RINGLB_A_BACKEND_DELETED, true);
	mnl_attr_nest_end(message, nest);
}

/* A reason may quote a backend, or be cut within a character. The kernel would refuse either. */
static void put_reason(struct nlmsghdr *message, const char *reason)
{
	char line[RINGLB_REASON_SIZE];

	snprintf(line, sizeof(line), "%s", reason);
	for (char *bad = line; *(bad += ringlb_printable_length(bad));)
		*bad = '?';
	mnl_attr_put_strz(message, RINGLB_A_BACKEND_REASON, line);
}

void attr_put_health(struct nlmsghdr *message, const struct backend *backend, u32 revision)
{
	struct nlattr *nest = start_backend(message, &backend->at);
	const struct backend_status *status = &backend->status;

	mnl_attr_put_u8(message, RINGLB_A_BACKEND_HEALTH, status->health);
	if (status->epoch && revision >= VERSION_TIERS)
		mnl_attr_put_u32(message, RINGLB_A_BACKEND_EPOCH, status->epoch);
	if (*status->reason && revision >= VERSION_TIERS)
		put_reason(message, status->reason);
	mnl_attr_nest_end(message, nest);
}

void attr_put_limits(struct nlmsghdr *message, const struct limits *limits)
{
	struct nlattr *nest = mnl_attr_nest_start(message, RINGLB_A_LIMITS);

	mnl_attr_put_u32(message, RINGLB_A_LIMITS_FLOWS, limits->max_flows);
	mnl_attr_put_u64(message, RINGLB_A_LIMITS_RING_MEMORY, limits->max_ring_memory);
	mnl_attr_nest_end(message, nest);
}

void attr_put_query(struct nlmsghdr *message, const struct query *query)
{
	mnl_attr_put_strz(message, RINGLB_A_NAME, query->service);
	put_address(message, RINGLB_A_CLIENT_ADDR, &query->client.address);
	mnl_attr_put_u16(message, RINGLB_A_CLIENT_PORT, query->client.port);
	if (query->virtual_port)
		mnl_attr_put_u16(message, RINGLB_A_VIRTUAL_PORT, query->virtual_port);
	if (query->virtual_address.words)
		put_address(message, RINGLB_A_VIRTUAL_ADDR, &query->virtual_address);
	if (query->protocol)
		mnl_attr_put_u8(message, RINGLB_A_PROTOCOL, query->protocol);
}

/* As in get_endpoint(), the port's attribute follows the address's. */
static void put_end(struct nlmsghdr *message, u16 type, const struct endpoint *end)
{
	put_address(message, type, &end->address);
	mnl_attr_put_u16(message, type + 1, end->port);
}

void attr_put_filter(struct nlmsghdr *message, const struct filter *filter)
{
	struct nlattr *nest;

	if (*filter->service)
		mnl_attr_put_strz(message, RINGLB_A_NAME, filter->service);
	if (filter->most)
		mnl_attr_put_u32(message, RINGLB_A_MOST, filter->most);
	if (!filter_narrows(filter))
		return;
	nest = mnl_attr_nest_start(message, RINGLB_A_FILTER);
	if (filter->client.address.words) {
		put_address(message, RINGLB_A_FILTER_CLIENT_ADDR, &filter->client.address);
		mnl_attr_put_u8(message, RINGLB_A_FILTER_CLIENT_PREFIX, filter->client_bits);
		mnl_attr_put_u16(message, RINGLB_A_FILTER_CLIENT_PORT, filter->client.port);
	}
	if (filter->backend.address.words) {
		put_address(message, RINGLB_A_FILTER_BACKEND_ADDR, &filter->backend.address);
		mnl_attr_put_u16(message, RINGLB_A_FILTER_BACKEND_PORT, filter->backend.port);
	}
	if (filter->has_state)
		mnl_attr_put_u8(message, RINGLB_A_FILTER_STATE, filter->state);
	mnl_attr_nest_end(message, nest);
}

void attr_put_record(struct nlmsghdr *message, const struct record *record)
{
	struct nlattr *nest = mnl_attr_nest_start(message, RINGLB_A_FLOW);

	mnl_attr_put_u8(message, RINGLB_A_FLOW_PROTOCOL, record->protocol);
	put_end(message, RINGLB_A_FLOW_CLIENT_ADDR, &record->client);
	put_end(message, RINGLB_A_FLOW_VIRTUAL_ADDR, &record->virtual);
	put_end(message, RINGLB_A_FLOW_BACKEND_ADDR, &record->backend);
	if (record->source.address.words)
		put_end(message, RINGLB_A_FLOW_SOURCE_ADDR, &record->source);
	mnl_attr_put_u8(message, RINGLB_A_FLOW_STATE, record->state);
	mnl_attr_put_u32(message, RINGLB_A_FLOW_IDLE, record->idle);
	if (record->fwmark)
		mnl_attr_put_u32(message, RINGLB_A_FLOW_FWMARK, record->fwmark);
	if (record->host_bits)
		mnl_attr_put_u8(message, RINGLB_A_FLOW_HOST_BITS, record->host_bits);
	put_flag_if(message, RINGLB_A_FLOW_HINT, record->hint);
	put_flag_if(message, RINGLB_A_FLOW_ENDED, record->ended);
	mnl_attr_nest_end(message, nest);
}

static size_t get_bytes(const struct nlattr *attribute, void *out, size_t size)
{
	if (!attribute)
		return 0;
	size = MIN(size, mnl_attr_get_payload_len(attribute));
	memcpy(out, mnl_attr_get_payload(attribute), size);
	return size;
}

/* @name is already all 0. */
static void get_name(const struct nlattr *attribute, char name[RINGLB_NAME_SIZE])
{
	get_bytes(attribute, name, RINGLB_NAME_SIZE - 1);
}

static struct address get_address(const struct nlattr *attribute)
{
	struct address address = {};

	address.words = get_bytes(attribute, address.word, sizeof(address.word)) / sizeof(__be32);
	return address;
}

/* In every nest, a port's attribute follows its address's. */
static struct endpoint get_endpoint(const struct nlattr *const *address)
{
	return (struct endpoint){ get_address(address[0]), netlink_number(address[1]) };
}

static void get_check(const struct nlattr *const *table, struct service *service)
{
	char stored[RINGLB_MAX_CHECK + 1];
	size_t length = get_bytes(table[RINGLB_A_SERVICE_CHECK], stored, sizeof(stored));

	if (length && length < sizeof(stored) && table[RINGLB_A_SERVICE_CHECK_MORE])
		stored[length++] = ' ';
	length += get_bytes(table[RINGLB_A_SERVICE_CHECK_MORE], stored + length,
			    sizeof(stored) - length);
	if (length)
		service->status.unreadable_check = !options_load(&service->options, stored, length);
}

/* In a module that has only an option's former attribute, 0 is its default. */
static void get_option(const struct nlattr *const *table, const struct service_option *option,
		       struct options *options)
{
	if (table[option->attribute])
		option_put(option, options, netlink_number(table[option->attribute]));
	else if (option->former && netlink_number(table[option->former]))
		option_put(option, options, netlink_number(table[option->former]));
}

static void get_options(const struct nlattr *const *table, struct service *service)
{
	const struct nlattr *first = table[RINGLB_A_SERVICE_SNAT_FIRST];
	struct options *options = &service->options;

	options_init(options, ringlb_match_protocol(&service->match));
	for_each_option(option)
		if (option->width)
			get_option(table, option, options);
	if (options->snat == RINGLB_SNAT_RANGE) {
		options->snat_first = get_address(first);
		options->snat_last = get_address(table[RINGLB_A_SERVICE_SNAT_LAST] ?: first);
	}
	get_name(table[RINGLB_A_SERVICE_GROUP], options->group);
	get_check(table, service);
}

static struct ringlb_match get_match(const struct nlattr *const *table)
{
	const struct nlattr *length = table[RINGLB_A_SERVICE_PREFIX_LEN];
	struct endpoint at = get_endpoint(&table[RINGLB_A_SERVICE_ADDR]);
	u32 fwmark = netlink_number(table[RINGLB_A_SERVICE_FWMARK]);
	struct ringlb_port_range ranges[RINGLB_MAX_PORT_RANGES];
	u8 protocols[ARRAY_SIZE(ringlb_protocols)];
	struct ringlb_match match;

	if (fwmark)
		return match_of_mark(fwmark, at.address.words);
	match = match_of(netlink_number(table[RINGLB_A_SERVICE_PROTOCOL]), &at.address, at.port,
			 MAX(at.port, netlink_number(table[RINGLB_A_SERVICE_PORT_END])));
	for (size_t i = get_bytes(table[RINGLB_A_SERVICE_PROTOCOLS], protocols, sizeof(protocols)); i--;)
		ringlb_match_add_protocol(&match, protocols[i]);
	for (size_t i = get_bytes(table[RINGLB_A_SERVICE_PORTS], ranges, sizeof(ranges)) / sizeof(*ranges); i--;)
		ringlb_match_add_ports(&match, ranges[i].first, ranges[i].last);
	if (length && netlink_number(length) < match_prefix_length(&match))
		match.host_bits = match_prefix_length(&match) - netlink_number(length);
	return match;
}

void attr_get_service(const struct nlattr *nest, struct service *service)
{
	const struct nlattr *table[__RINGLB_A_SERVICE_COUNT] = {};

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	*service = (struct service){
		.match = get_match(table),
		.leaving = table[RINGLB_A_SERVICE_LEAVING],
		.status.shares_all = table[RINGLB_A_SERVICE_SHARES_ALL],
		.status.generation = netlink_number(table[RINGLB_A_SERVICE_GENERATION]),
		.status.flows = netlink_number(table[RINGLB_A_SERVICE_FLOWS]),
		.status.overflows = netlink_number(table[RINGLB_A_SERVICE_OVERFLOWS]),
		.status.health_ignored = table[RINGLB_A_SERVICE_HEALTH_IGNORED],
		.status.on_checking = table[RINGLB_A_SERVICE_ON_CHECKING],
		.status.obstacle = netlink_number(table[RINGLB_A_SERVICE_OBSTACLE]),
		.status.on_backups = table[RINGLB_A_SERVICE_ON_BACKUPS],
	};
	get_name(table[RINGLB_A_SERVICE_NAME], service->name);
	get_options(table, service);
}

static void get_evidence(const struct nlattr *const *table, struct evidence *evidence)
{
	*evidence = (struct evidence){
		.refused = netlink_number(table[RINGLB_A_BACKEND_REFUSED]),
		.unanswered = netlink_number(table[RINGLB_A_BACKEND_UNANSWERED]),
		.unsent = netlink_number(table[RINGLB_A_BACKEND_UNSENT]),
		.handshake_time = netlink_number(table[RINGLB_A_BACKEND_HANDSHAKE_TIME]),
		.failure = netlink_number(table[RINGLB_A_BACKEND_FAILURE]),
		.failure_age = netlink_number(table[RINGLB_A_BACKEND_FAILURE_AGE]),
		.failure_protocol = netlink_number(table[RINGLB_A_BACKEND_FAILURE_PROTOCOL]),
		.failure_device = netlink_number(table[RINGLB_A_BACKEND_FAILURE_IFINDEX]),
	};
	get_bytes(table[RINGLB_A_BACKEND_HANDSHAKES], evidence->handshakes,
		  sizeof(evidence->handshakes));
}

void attr_get_backend(const struct nlattr *nest, struct backend *backend)
{
	const struct nlattr *table[__RINGLB_A_BACKEND_COUNT] = {}, *weight;

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	weight = table[RINGLB_A_BACKEND_WEIGHT];
	*backend = (struct backend){
		.at = get_endpoint(&table[RINGLB_A_BACKEND_ADDR]),
		.weight = weight ? netlink_number(weight) : 1,
		.state = netlink_number(table[RINGLB_A_BACKEND_STATE]),
		.max_flows = netlink_number(table[RINGLB_A_BACKEND_MAX_FLOWS]),
		.backup = table[RINGLB_A_BACKEND_BACKUP],
		.leaving = table[RINGLB_A_BACKEND_LEAVING],
		.has_deadline = table[RINGLB_A_BACKEND_DEADLINE],
		.deadline = netlink_number(table[RINGLB_A_BACKEND_DEADLINE]),
		.status = {
			.health = netlink_number(table[RINGLB_A_BACKEND_HEALTH]),
			.epoch = netlink_number(table[RINGLB_A_BACKEND_EPOCH]),
			.warmth = netlink_number(table[RINGLB_A_BACKEND_WARMTH]),
			.flows = netlink_number(table[RINGLB_A_BACKEND_FLOWS]),
			.ties = netlink_number(table[RINGLB_A_BACKEND_TIES]),
			.placed = netlink_number(table[RINGLB_A_BACKEND_PLACED]),
			.packets = netlink_number(table[RINGLB_A_BACKEND_PACKETS]),
			.bytes = netlink_number(table[RINGLB_A_BACKEND_BYTES]),
			.reply_packets = netlink_number(table[RINGLB_A_BACKEND_REPLY_PACKETS]),
			.reply_bytes = netlink_number(table[RINGLB_A_BACKEND_REPLY_BYTES]),
			.retried = netlink_number(table[RINGLB_A_BACKEND_RETRIED]),
		},
	};
	get_evidence(table, &backend->status.evidence);
	get_name(table[RINGLB_A_BACKEND_ID], backend->id);
	get_bytes(table[RINGLB_A_BACKEND_REASON], backend->status.reason, RINGLB_REASON_SIZE - 1);
	if (backend->status.epoch)
		backend->status.health = RINGLB_HEALTH_CHECKING;
}

void attr_get_limits(const struct nlattr *nest, struct limits *limits)
{
	const struct nlattr *table[__RINGLB_A_LIMITS_COUNT] = {};

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	limits->max_flows = netlink_number(table[RINGLB_A_LIMITS_FLOWS]);
	limits->max_ring_memory = netlink_number(table[RINGLB_A_LIMITS_RING_MEMORY]);
}

void attr_get_info(const struct nlattr *nest, struct info *info)
{
	const struct nlattr *table[__RINGLB_A_INFO_COUNT] = {}, *age;

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	age = table[RINGLB_A_INFO_HEALTH_AGE];
	*info = (struct info){
		.max_flows = netlink_number(table[RINGLB_A_INFO_MAX_FLOWS]),
		.max_ring_memory = netlink_number(table[RINGLB_A_INFO_MAX_RING_MEMORY]),
		.entries = netlink_number(table[RINGLB_A_INFO_ENTRIES]),
		.shared = netlink_number(table[RINGLB_A_INFO_SHARED]),
		.hints = netlink_number(table[RINGLB_A_INFO_HINTS]),
		.ring_memory = netlink_number(table[RINGLB_A_INFO_RING_MEMORY]),
		.health_age = age ? netlink_number(age) : UINT64_MAX,
	};
	get_bytes(table[RINGLB_A_INFO_COUNTERS], info->counters, sizeof(info->counters));
	memset(info->drop_ages, 0xff, sizeof(info->drop_ages));
	get_bytes(table[RINGLB_A_INFO_DROP_AGES], info->drop_ages, sizeof(info->drop_ages));
}

static struct record get_record(const struct nlattr *const *table)
{
	return (struct record){
		.protocol = netlink_number(table[RINGLB_A_FLOW_PROTOCOL]),
		.client = get_endpoint(&table[RINGLB_A_FLOW_CLIENT_ADDR]),
		.virtual = get_endpoint(&table[RINGLB_A_FLOW_VIRTUAL_ADDR]),
		.backend = get_endpoint(&table[RINGLB_A_FLOW_BACKEND_ADDR]),
		.source = get_endpoint(&table[RINGLB_A_FLOW_SOURCE_ADDR]),
		.state = netlink_number(table[RINGLB_A_FLOW_STATE]),
		.idle = netlink_number(table[RINGLB_A_FLOW_IDLE]),
		.fwmark = netlink_number(table[RINGLB_A_FLOW_FWMARK]),
		.host_bits = netlink_number(table[RINGLB_A_FLOW_HOST_BITS]),
		.hint = table[RINGLB_A_FLOW_HINT],
		.ended = table[RINGLB_A_FLOW_ENDED],
	};
}

void attr_get_record(const struct nlattr *nest, struct record *record)
{
	const struct nlattr *table[__RINGLB_A_FLOW_COUNT] = {};

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	*record = get_record(table);
}

void attr_get_flow(const struct nlattr *nest, struct flow *flow)
{
	const struct nlattr *table[__RINGLB_A_FLOW_COUNT] = {};

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	*flow = (struct flow){
		.record = get_record(table),
		.expires = netlink_number(table[RINGLB_A_FLOW_EXPIRES]),
		.fast = table[RINGLB_A_FLOW_FAST],
	};
	get_name(table[RINGLB_A_FLOW_SERVICE], flow->service);
}

void attr_get_tally(const struct nlattr *nest, struct tally *tally)
{
	const struct nlattr *table[__RINGLB_A_TALLY_COUNT] = {};

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	tally->client = get_address(table[RINGLB_A_TALLY_ADDR]);
	tally->flows = netlink_number(table[RINGLB_A_TALLY_FLOWS]);
}

static void get_choice(const struct nlattr *nest, struct choice *choice)
{
	const struct nlattr *table[__RINGLB_A_CHOICE_COUNT] = {};

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	*choice = (struct choice){
		.backend.at = get_endpoint(&table[RINGLB_A_CHOICE_ADDR]),
		.position = netlink_number(table[RINGLB_A_CHOICE_POSITION]),
		.verdict = netlink_number(table[RINGLB_A_CHOICE_VERDICT]),
	};
	get_name(table[RINGLB_A_CHOICE_ID], choice->backend.id);
}

static int get_preference(const struct nlattr *attribute, void *context)
{
	struct lookup *lookup = context;

	if (mnl_attr_get_type(attribute) == RINGLB_A_LOOKUP_PREFERENCE &&
	    lookup->count < MAX_PREFERENCES)
		get_choice(attribute, &lookup->preferences[lookup->count++]);
	return MNL_CB_OK;
}

void attr_get_lookup(const struct nlattr *nest, struct lookup *lookup)
{
	const struct nlattr *table[__RINGLB_A_LOOKUP_COUNT] = {};

	netlink_parse_nest(nest, table, ARRAY_SIZE(table));
	*lookup = (struct lookup){ .point = netlink_number(table[RINGLB_A_LOOKUP_POINT]) };
	get_choice(table[RINGLB_A_LOOKUP_CHOSEN], &lookup->chosen);
	get_choice(table[RINGLB_A_LOOKUP_BEFORE], &lookup->before);
	if (nest)
		mnl_attr_parse_nested(nest, get_preference, lookup);
}
