// SPDX-License-Identifier: GPL-2.0
#include "check/exec.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/keeper.h"
#include "check/path.h"

/* A shorter file is no key. The unit passes one when there is none. */
#define MIN_SECRET	32
#define SEARCH_PATH	"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static struct program common;

void exec_init(const char *folder, const char *secret)
{
	struct stat file;

	common.folder = folder;
	/* A secret that came through a pipe has no size, and nothing is left to hide. */
	if (secret && !stat(secret, &file) && file.st_size >= MIN_SECRET)
		common.secret = realpath(secret, NULL);
	/* The kernel then reaps the keepers. */
	signal(SIGCHLD, SIG_IGN);
}

static void on_verdict(int descriptor, short events, void *attempt)
{
	struct verdict verdict;

	if (recv(descriptor, &verdict, sizeof(verdict), 0) == sizeof(verdict))
		attempt_end(attempt, verdict.outcome, verdict.reason.s);
	else
		attempt_end(attempt, OUTCOME_UNKNOWN, "the program's parent process was killed");
}

__attribute__((noreturn)) static void keep(const struct attempt *attempt, int link)
{
	struct text path = text_of("./%s", attempt_check(attempt)->method.request.data);
	struct text address = address_text(&attempt->backend->at.address);
	struct text port = text_of("%u", path_port(attempt->service, attempt->backend));
	struct text service = text_of("RINGLB_SERVICE=%s", attempt->service->name);
	struct program program = common;

	program.arguments = (char *[]){ path.s, address.s, port.s, NULL };
	program.environment = (char *[]){ SEARCH_PATH, service.s, NULL };
	keeper_run(&program, link);
}

/* The attempt's socket leads to the keeper, so whatever ends the attempt kills the program. */
void exec_start(struct attempt *attempt)
{
	int link[2], number;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link)) {
		attempt_end(attempt, OUTCOME_UNKNOWN, strerror(errno));
		return;
	}
	attempt->socket = link[0];
	pid = fork();
	if (!pid) {
		close(link[0]);
		keep(attempt, link[1]);
	}
	number = errno;
	close(link[1]);
	if (pid < 0)
		attempt_end(attempt, OUTCOME_UNKNOWN,
			    text_of("cannot start a process: %s", strerror(number)).s);
	else
		attempt_await(attempt, EV_READ, on_verdict);
}
