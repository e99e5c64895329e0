// SPDX-License-Identifier: GPL-2.0
#include "import/keepalived_check.h"

#include <sys/param.h>

#include "import/keepalived_checker.h"
#include "syntax/value.h"

#define DEFAULT_DELAY_LOOP	60000
#define DEFAULT_TIMEOUT		5000

/* What a virtual server passes to its real servers, and those to their checkers. */
struct inherited {
	struct directive *delay_loop;
	struct directive *timeout;
	struct directive *retry;
	struct directive *retry_delay;
	struct directive *virtualhost;
	struct directive *inhibit;
};

/* The check that all the real servers so far would pass. */
struct common {
	struct ipvs_health health;
	struct directive *first;	/* the checker that it started as */
	bool own_ports;			/* each server is checked on its own port */
	u8 protocol;
};

static struct inherited inherit(struct directive *block, struct inherited outer)
{
	return (struct inherited){
		directive_find(block, "delay_loop") ?: outer.delay_loop,
		directive_find(block, "connect_timeout") ?: outer.timeout,
		/* keepalived takes the old word only in these. */
		directive_find(block, directive_is(block, "HTTP_GET SSL_GET") ? "retry nb_get_retry" :
									       "retry") ?: outer.retry,
		directive_find(block, "delay_before_retry") ?: outer.retry_delay,
		directive_find(block, "virtualhost") ?: outer.virtualhost,
		directive_find(block, "inhibit_on_failure") ?: outer.inhibit,
	};
}

static void read_timing(struct checker *checker, const struct checker_kind *kind,
			const struct inherited *given)
{
	struct check *check = &checker->check;
	struct tree *tree = checker->tree;
	u32 retry = tree_number(tree, given->retry, UINT32_MAX, kind->retry), delay, timeout;

	check->interval = MAX(CHECK_MIN_TIME, tree_timer(tree, given->delay_loop, DEFAULT_DELAY_LOOP));
	if (check_is(check, KIND(EXEC)))
		timeout = tree_timer(tree, directive_find(checker->block, "misc_timeout"), 0) ?:
			  check->interval;
	else
		timeout = tree_timer(tree, given->timeout, 0) ?: DEFAULT_TIMEOUT;
	check->timeout = MAX(CHECK_MIN_TIME, timeout);
	check->rise = 1;
	check->fall = MIN(retry, CHECK_MAX_COUNT - 1) + 1;
	if (retry >= CHECK_MAX_COUNT)
		tree_note(tree, given->retry, LOSS_DIFFERS, "is cut to the limit of 'fall %d'",
			  CHECK_MAX_COUNT);

	delay = tree_timer(tree, given->retry_delay, kind->retry_delay ?: check->interval);
	if (retry && delay != check->interval)
		tree_note(tree, given->retry_delay ?: checker->block, LOSS_DIFFERS,
			  "waited %s to retry; here a failed check is repeated at the interval, %s",
			  duration_text(delay).s, duration_text(check->interval).s);
}

static bool checks_elsewhere(struct directive *block, const struct ipvs_server *server)
{
	struct directive *ip = directive_find(block, "connect_ip");
	struct address address;

	return ip && (!address_scan(directive_value(ip), strlen(directive_value(ip)), &address) ||
		      address_compare(&address, &server->at.address));
}

/* The checker of @block that tests most. The others are left out. */
static struct directive *choose_checker(struct tree *tree, struct directive *block,
					const struct ipvs_server *server)
{
	struct directive *best = NULL;

	for_each_directive(checker, block) {
		if (!checker_kind_of(checker))
			continue;
		if (checks_elsewhere(checker, server))
			tree_note(tree, checker, LOSS_LEFT_OUT,
				  "tests another address than the server's; a program for 'check exec' can do that");
		else if (!best || checker_kind_of(checker) < checker_kind_of(best))
			best = checker;
	}
	for_each_directive(checker, block)
		if (best && checker != best && checker_kind_of(checker) && checker->use != DIRECTIVE_NOTED)
			tree_note(tree, checker, LOSS_LEFT_OUT,
				  "is one too many: a service has one check, made from the %s on %s",
				  best->word[0], import_place_text(tree->import, best->place).s);
	return best;
}

static void read_checker(struct checker *checker, struct inherited given, u16 port)
{
	const struct checker_kind *kind = checker_kind_of(checker->block);
	struct check *check = &checker->check;

	checker->block->use = DIRECTIVE_USED;
	checker->virtualhost = given.virtualhost;
	*check = (struct check)CHECK_DEFAULTS;
	kind->read(checker);
	if (check_is(check, KINDS_RUN)) {
		given = inherit(checker->block, given);
		read_timing(checker, kind, &given);
	}
	if (check_is(check, KINDS_WITH_PORT))
		check->port = tree_number(checker->tree, directive_find(checker->block, "connect_port"),
					  UINT16_MAX, 0) ?: port;
}

#define DIFFER(a, b, field)	(memcmp(&(a)->field, &(b)->field, sizeof((a)->field)) != 0)

/* Weakens the common check until a server that passes @other passes it too. */
static void weaken(struct common *common, const struct check *other, bool own_port)
{
	struct check *check = &common->health.check;
	bool streams = check_is(check, KINDS_STREAM) && check_is(other, KINDS_STREAM);

	common->own_ports &= own_port;
	if (check->port != other->port) {
		check->port = 0;
		streams &= common->own_ports;
	}
	if (DIFFER(check, other, method) || DIFFER(check, other, host) ||
	    (!check->port && other->port && !common->own_ports))
		check_reduce(check, streams || common->protocol == IPPROTO_TCP ? CHECK_TCP : CHECK_PING);
	if (DIFFER(check, other, expect))
		check->expect = (struct payload){};
	if (check_is(check, KINDS_WEB) && DIFFER(check, other, statuses))
		check->statuses = (struct statuses){ 1, { { 200, 599 } } };
}

static void add_check(struct common *common, struct checker *checker, bool own_port, bool inhibits)
{
	struct check *check = &common->health.check, own = checker->check;

	if (!common->first) {
		*common = (struct common){ { own, inhibits }, checker->block, own_port, common->protocol };
		return;
	}
	weaken(common, &own, own_port);
	if (common->own_ports)
		own.port = check->port;
	if (memcmp(&own, check, sizeof(own)) != 0 || inhibits != common->health.inhibits)
		tree_note(checker->tree, checker->block, LOSS_DIFFERS,
			  "is not like the one on %s, but a service has one check: it has that one's timing, and tests only what they share",
			  import_place_text(checker->tree->import, common->first->place).s);
	common->health.inhibits |= inhibits;
}

static void note_unchecked(struct tree *tree, struct directive *block)
{
	for_each_directive(real, block) {
		bool checked = false;

		for_each_directive(checker, real)
			checked |= checker->use == DIRECTIVE_USED && checker_kind_of(checker);
		if (!checked && directive_is(real, "real_server"))
			tree_note(tree, real, LOSS_DIFFERS,
				  "has no checker that is carried over, and must now pass the service's check");
	}
}

bool keepalived_read_health(struct tree *tree, struct directive *block,
			    const struct ipvs_virtual *virtual, u8 protocol,
			    struct ipvs_health *health)
{
	const struct ipvs_server *server = virtual->servers;
	struct common common = { .protocol = protocol };
	struct inherited defaults = {};

	for_each_directive(real, block) {
		struct checker checker = { tree, .protocol = protocol };
		struct inherited given;
		u16 port;

		if (!directive_is(real, "real_server"))
			continue;
		port = server->at.port;
		checker.block = choose_checker(tree, real, server++);
		if (!checker.block)
			continue;
		if (!common.first)
			defaults = inherit(block, defaults);
		given = inherit(real, defaults);
		read_checker(&checker, given, port);
		add_check(&common, &checker, !checker.check.port || checker.check.port == port,
			  directive_is_on(given.inhibit));
	}
	if (common.first)
		note_unchecked(tree, block);
	*health = common.health;
	return common.first;
}
