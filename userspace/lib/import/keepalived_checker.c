// SPDX-License-Identifier: GPL-2.0
#include "import/keepalived_checker.h"

#include <ctype.h>
#include <strings.h>

#define REGEX_SPECIALS	".[]()*+?{}|^$"

/* Passes text through our own parser, so that the check can be saved and read again. */
static bool set_method(struct check *check, enum check_kind kind, const char *argument)
{
	char *word[] = { (char *)check_kind_names[kind], (char *)argument };
	struct method method;
	struct error err;

	if (parse_method(&(struct words){ word, 1 + !!argument, .err = &err }, &method))
		return false;
	check->method = method;
	return true;
}

static bool set_form(const struct value_form *form, void *value, const char *text)
{
	struct error err;

	return !form->parse(&(struct words){ (char **)&text, 1, .err = &err }, value);
}

static void read_tcp(struct checker *checker)
{
	set_method(&checker->check, CHECK_TCP, NULL);
}

static void read_ping(struct checker *checker)
{
	set_method(&checker->check, CHECK_PING, NULL);
}

static void read_statuses(struct checker *checker, struct directive *url)
{
	struct directive *first = NULL;
	char *list;
	size_t size;
	FILE *out = must(open_memstream(&list, &size));

	for_each_directive(codes, url) {
		if (!directive_is(codes, "status_code"))
			continue;
		first = first ?: codes;
		codes->use = DIRECTIVE_USED;
		for (size_t i = 1; i < codes->count; i++)
			fprintf(out, ",%s", codes->word[i]);
	}
	fclose(out);
	if (!set_form(&check_statuses_form, &checker->check.statuses, size ? list + 1 : "200-299")) {
		set_form(&check_statuses_form, &checker->check.statuses, "200-599");
		tree_note(checker->tree, first ?: url, LOSS_DIFFERS,
			  "is not up to %d statuses or ranges from 200 to 599, so any status passes",
			  CHECK_MAX_RANGES);
	}
	free(list);
}

/* False unless @regex matches just one text, which fits. */
static bool regex_as_text(const char *regex, struct payload *text)
{
	for (; *regex && text->length < CHECK_MAX_PAYLOAD; regex++) {
		if (strchr(REGEX_SPECIALS, *regex) || (*regex == '\\' && !ispunct((u8)*++regex)))
			return false;
		text->data[text->length++] = *regex;
	}
	return !*regex && text->length;
}

static void read_regex(struct checker *checker, struct directive *url)
{
	struct directive *regex = directive_find(url, "regex");
	struct payload text = {};
	bool plain = true;

	if (!regex)
		return;
	for_each_directive(directive, url)
		plain &= !directive_is(directive, "regex_no_match regex_options");
	if (plain && regex_as_text(directive_value(regex), &text))
		checker->check.expect = text;
	else
		tree_note(checker->tree, regex, LOSS_LEFT_OUT,
			  "is more than a text that must be there, so only the status is checked; 'check-expect' takes plain text");
}

static void read_virtualhost(struct checker *checker, struct directive *url)
{
	struct directive *outer = directive_find(checker->block, "virtualhost") ?: checker->virtualhost;
	struct directive *host = directive_find(url, "virtualhost") ?: outer;
	struct check_host name;

	if (!host || host->use == DIRECTIVE_NOTED)
		return;
	if (set_form(&check_host_form, &name, directive_value(host)))
		checker->check.host = name;
	else
		tree_note(checker->tree, host, LOSS_LEFT_OUT, WORD " is not a host name",
			  directive_value(host));
}

static void read_web(struct checker *checker)
{
	bool secure = directive_is(checker->block, "SSL_GET");
	struct directive *url = checker->block->first, *path;

	while (url && !directive_is(url, "url"))
		url = url->next;
	path = url ? directive_find(url, "path") : NULL;
	if (!path || !set_method(&checker->check, secure ? CHECK_HTTPS : CHECK_HTTP,
				 directive_value(path))) {
		read_tcp(checker);
		tree_note(checker->tree, checker->block, LOSS_DIFFERS,
			  "becomes 'check tcp': it has no url with a path such as /healthz");
		return;
	}
	url->use = DIRECTIVE_USED;
	read_statuses(checker, url);
	read_regex(checker, url);
	read_virtualhost(checker, url);
	/* 'check-host' is always the server name too. */
	directive_find(checker->block, "enable_sni");
}

static void read_smtp(struct checker *checker)
{
	read_tcp(checker);
	set_form(&check_text_form, &checker->check.expect, "220");
	tree_note(checker->tree, checker->block, LOSS_DIFFERS,
		  "becomes 'check tcp check-expect 220': the greeting is read, but no HELO is sent");
}

static void read_dns(struct checker *checker)
{
	struct directive *name = directive_find(checker->block, "name");
	struct directive *type = directive_find(checker->block, "type");

	if (!set_method(&checker->check, CHECK_DNS, name ? directive_value(name) : ".")) {
		set_method(&checker->check, CHECK_DNS, ".");
		tree_note(checker->tree, name, LOSS_LEFT_OUT, "is not a domain; the root is asked for");
	}
	if (!type || strcasecmp(directive_value(type), "A") != 0)
		tree_note(checker->tree, type ?: checker->block, LOSS_DIFFERS,
			  "becomes a query for an A record; an empty answer passes too");
	if (checker->protocol != IPPROTO_UDP)
		tree_note(checker->tree, checker->block, LOSS_DIFFERS,
			  "asks over the service's protocol, not always over UDP");
}

/* Pairs of hex digits; a word's odd last digit is a byte. False if it stops early, as at an X. */
static bool read_hex(const struct directive *directive, struct payload *bytes)
{
	for (size_t i = 1; directive && i < directive->count; i++) {
		for (const char *at = directive->word[i]; *at; at += 1 + !!at[1]) {
			char pair[] = { at[0], at[1], '\0' };

			if (!isxdigit((u8)pair[0]) || (pair[1] && !isxdigit((u8)pair[1])) ||
			    bytes->length == CHECK_MAX_PAYLOAD)
				return false;
			bytes->data[bytes->length++] = (char)strtoul(pair, NULL, 16);
		}
	}
	return true;
}

static void read_udp(struct checker *checker)
{
	struct directive *reply = directive_find(checker->block, "require_reply");
	struct method method = { CHECK_UDP };

	if (!reply || !read_hex(directive_find(checker->block, "payload"), &method.request)) {
		read_ping(checker);
		tree_note(checker->tree, checker->block, LOSS_DIFFERS,
			  "becomes 'check ping', so a closed port passes: 'check udp' needs a reply, to a payload of up to %d bytes",
			  CHECK_MAX_PAYLOAD);
		return;
	}
	/* keepalived sends random bytes then; one zero byte is as good. */
	method.request.length = method.request.length ?: 1;
	if (!read_hex(reply, &method.expect) || method.expect.length)
		tree_note(checker->tree, reply, LOSS_DIFFERS,
			  "passes with its first %u bytes anywhere in the reply", method.expect.length);
	checker->check.method = method;
}

/* The file name of a command's program. */
static struct text program_of(const char *command)
{
	size_t length = strcspn(command, " \t");
	const char *slash = memrchr(command, '/', length), *name = slash ? slash + 1 : command;

	return text_of("%.*s", (int)(command + length - name), name);
}

static void read_misc(struct checker *checker)
{
	struct directive *path = directive_find(checker->block, "misc_path");
	const char *command = path ? directive_value(path) : "";

	if (!set_method(&checker->check, CHECK_EXEC, program_of(command).s))
		set_method(&checker->check, CHECK_EXEC, "misc-check");
	tree_note(checker->tree, path ?: checker->block, LOSS_DIFFERS,
		  "becomes 'check exec %s': put a program of that name in /etc/ringlb/checks that does what '%.200s' did; its arguments are the backend's address and port, and it does not run as root",
		  checker->check.method.request.data, command);
}

static void read_external(struct checker *checker)
{
	set_method(&checker->check, CHECK_EXTERNAL, NULL);
	tree_note(checker->tree, checker->block, LOSS_DIFFERS,
		  "becomes 'check external': have what watches the server run 'ringctl backend set NAME ADDR health up|down'");
}

const struct checker_kind *checker_kind_of(const struct directive *directive)
{
	static const struct checker_kind kinds[] = {
		{ "SSL_GET", read_web, 1, 3000 },
		{ "HTTP_GET", read_web, 1, 3000 },
		{ "DNS_CHECK", read_dns, 3 },
		{ "SMTP_CHECK", read_smtp, 1, 1000 },
		{ "TCP_CHECK", read_tcp, 1, 1000 },
		{ "UDP_CHECK", read_udp, 1, 1000 },
		{ "MISC_CHECK", read_misc, 0, 1000 },
		{ "PING_CHECK", read_ping, 1, 1000 },
		{ "BFD_CHECK", read_external },
		{ "FILE_CHECK", read_external },
	};

	for_each_of(const struct checker_kind, kind, &kinds[0], ARRAY_SIZE(kinds))
		if (directive_is(directive, kind->keyword))
			return kind;
	return NULL;
}
