// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <getopt.h>

#include "cli.h"
#include "commands.h"

#define MAX_CHOICES	32

enum {
	FLAG_DRY_RUN = 256,
	FLAG_ALLOW_EMPTY,
	FLAG_EXIT_CODE,
};

enum request {
	REQUEST_RUN,
	REQUEST_LITERAL,	/* after "--", even "help" is a name */
	REQUEST_HELP,
	REQUEST_VERSION,
};

static const struct option flags[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "netns", required_argument, NULL, 'n' },
	{ "dry-run", no_argument, NULL, FLAG_DRY_RUN },
	{ "allow-empty", no_argument, NULL, FLAG_ALLOW_EMPTY },
	{ "exit-code", no_argument, NULL, FLAG_EXIT_CODE },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

/* "-" is standard input, and "-1" is best refused as the number that it is. */
static bool is_flag(const char *word)
{
	return word[0] == '-' && word[1] && !isdigit((u8)word[1]);
}

static int take_flag(struct cli *cli, int argc, char **argv, enum request *request)
{
	const char *word = argv[optind];

	switch (getopt_long(argc, argv, "+:jn:hV", flags, NULL)) {
	case 'j':
		cli->json = true;
		return 0;
	case 'n':
		cli->netns = optarg;
		return 0;
	case FLAG_DRY_RUN:
		cli->dry_run = true;
		return 0;
	case FLAG_ALLOW_EMPTY:
		cli->allow_empty = true;
		return 0;
	case FLAG_EXIT_CODE:
		cli->exit_code = true;
		return 0;
	case 'h':
		*request = REQUEST_HELP;
		return 0;
	case 'V':
		*request = REQUEST_VERSION;
		return 0;
	case ':':
		return mistake(&cli->err, WORD " must be followed by a namespace's name", word);
	default:
		return mistake(&cli->err, WORD " is not an option; 'ringctl help' lists them, and keywords take no dashes",
			       word);
	}
}

/* Options may stand anywhere; the other words keep their order. */
static int take_arguments(struct cli *cli, int argc, char **argv, enum request *request)
{
	bool literal = false;

	while (optind < argc) {
		if (literal || !is_flag(argv[optind])) {
			cli->words.word[cli->words.count++] = argv[optind++];
		} else if (!strcmp(argv[optind], "--")) {
			literal = true;
			optind++;
		} else if (take_flag(cli, argc, argv, request)) {
			return -1;
		}
	}
	if (literal && *request == REQUEST_RUN)
		*request = REQUEST_LITERAL;
	return 0;
}

/* Chooses by first word, or, given the @group of that word, by second. */
static const struct command *choose(struct words *words, const struct command *group)
{
	const struct command *found[MAX_CHOICES];
	const char *choices[MAX_CHOICES] = {};
	int count = 0, choice;

	for (const struct command *command = commands; command->word; command++) {
		if (group ? strcmp(command->word, group->word) != 0 :
			    count && !strcmp(command->word, choices[count - 1]))
			continue;
		found[count] = command;
		choices[count++] = group ? command->verb : command->word;
	}
	choice = words_choose(words, group ? text_of("a verb of '%s'", group->word).s : "a command",
			      choices);
	return choice < 0 || choice >= count ? NULL : found[choice];
}

static bool wants_help(struct words *words, enum request request)
{
	if (request == REQUEST_RUN && words->next + 1 == words->count)
		return words_accept(words, "help");
	return request == REQUEST_HELP;
}

static int check_flags(struct cli *cli, const struct command *command)
{
	if (cli->allow_empty && command->run != cmd_apply && command->run != cmd_plan)
		return mistake(&cli->err, "'--allow-empty' belongs to 'apply'; remove it");
	if (cli->exit_code && command->run != cmd_plan)
		return mistake(&cli->err, "'--exit-code' belongs to 'plan'; remove it");
	return 0;
}

static int dispatch(struct cli *cli, enum request request)
{
	struct words *words = &cli->words;
	const struct command *command;

	if (words_accept(words, "help"))
		request = REQUEST_HELP;
	if (!words_peek(words) && request == REQUEST_HELP) {
		print_help(NULL, NULL);
		return 0;
	}

	command = words_peek(words) ? choose(words, NULL) : &commands[0];
	if (command && command->verb) {
		if (wants_help(words, request) && !words_peek(words)) {
			print_help(command->word, NULL);
			return 0;
		}
		command = choose(words, command);
	}
	if (!command)
		return -1;
	if (wants_help(words, request)) {
		print_help(command->word, command->verb);
		return 0;
	}
	return check_flags(cli, command) ?: command->run(cli);
}

static int run(struct cli *cli, int argc, char **argv)
{
	enum request request = REQUEST_RUN;

	if (take_arguments(cli, argc, argv, &request))
		return -1;
	if (request == REQUEST_VERSION)
		puts("ringctl " VERSION);
	else if (dispatch(cli, request))
		return -1;
	if (fflush(stdout) || ferror(stdout))
		return failure(&cli->err, errno, "cannot write the output: %s", strerror(errno));
	return 0;
}

int main(int argc, char **argv)
{
	struct cli cli = { .words = { .word = allocate(argc, sizeof(*argv)), .err = &cli.err } };

	if (run(&cli, argc, argv)) {
		fflush(stdout);
		fprintf(stderr, "ringctl: %s\n", cli.err.text);
		cli.status = cli.err.status;
	}
	client_close(cli.client);
	free(cli.words.word);
	return cli.status;
}
