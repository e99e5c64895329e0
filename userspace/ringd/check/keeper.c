// SPDX-License-Identifier: GPL-2.0
#include "check/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check/confine.h"

#define LINK		(STDERR_FILENO + 1)
#define MAX_QUOTED	80

/* The start of what the program prints. */
static char output[MAX_QUOTED + 1];

/* The program's process may speak first, if it cannot start. ringd reads only one verdict. */
__attribute__((noreturn)) static void conclude(enum outcome outcome, struct text reason)
{
	send(LINK, &(struct verdict){ outcome, reason }, sizeof(struct verdict), MSG_NOSIGNAL);
	_exit(0);
}

/* Unless @result is negative, returns it. */
static int need(int result, const char *action)
{
	if (result < 0)
		conclude(OUTCOME_UNKNOWN, text_of("cannot %s: %s", action, strerror(errno)));
	return result;
}

static void detach(int link)
{
	if (dup2(link, LINK) < 0)
		_exit(0);
	need(fcntl(LINK, F_SETFD, FD_CLOEXEC), "keep a descriptor");
	need(close_range(LINK + 1, ~0U, 0), "close descriptors");
	/* This is a copy of ringd's memory, and soon no more privileged than the program. */
	need(prctl(PR_SET_DUMPABLE, 0), "protect memory");
	need(confine_privileges(), "drop capabilities");
	/* A signal to ringd's process group must not end this before it has cleaned up. */
	need(setsid(), "start a session");
	need(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
}

/* select() cannot use higher descriptors, and some programs close every possible one. */
static void lower_file_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur > FD_SETSIZE) {
		limit.rlim_cur = FD_SETSIZE;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

__attribute__((noreturn)) static void become(const struct program *program, int out)
{
	int nothing = need(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");

	need(dup2(nothing, STDIN_FILENO) | dup2(out, STDOUT_FILENO) | dup2(out, STDERR_FILENO),
	     "redirect output");
	need(setpgid(0, 0), "start a process group");
	need(prctl(PR_SET_PDEATHSIG, SIGKILL), "follow the parent");
	if (program->secret)
		need(confine_reading(program->secret), "hide the peers' key with Landlock");
	lower_file_limit();
	/* Unlike execvp(), this never hands a file to a shell. */
	if (!chdir(program->folder))
		execve(program->arguments[0], program->arguments, program->environment);
	conclude(OUTCOME_UNKNOWN, text_of("cannot run %s/%s: %s", program->folder,
					  basename(program->arguments[0]), strerror(errno)));
}

/* Returns whether more may come. */
static bool read_output(int descriptor)
{
	char buffer[BUFSIZ];
	ssize_t length = read(descriptor, buffer, sizeof(buffer));
	size_t used = strlen(output);

	if (length > 0)
		snprintf(output + used, sizeof(output) - used, "%.*s", (int)length, buffer);
	return length > 0;
}

/* Until the program has ended, or ringd has given up on it. */
static void watch(pid_t pid, int out)
{
	struct pollfd watched[] = {
		{ out, POLLIN }, { LINK, POLLIN },
		{ need(pidfd_open(pid, 0), "watch the program"), POLLIN },
	};

	while (!watched[1].revents && !watched[2].revents &&
	       poll(watched, ARRAY_SIZE(watched), -1) > 0)
		if (watched[0].revents && !read_output(out))
			watched[0].fd = -1;
}

/* Returns whether there was any. */
static bool kill_children(void)
{
	FILE *list = fopen("/proc/thread-self/children", "re");
	bool found = false;
	char number[16];

	if (!list)
		return false;
	while (fscanf(list, "%15s", number) == 1)
		found |= !kill((pid_t)strtol(number, NULL, 10), SIGKILL);
	fclose(list);
	return found;
}

/* Whatever has left the process group becomes a child of the keeper when its parent dies. */
static int kill_all(pid_t pid)
{
	int status = 0;

	kill(pid, SIGKILL);
	kill(-pid, SIGKILL);
	waitpid(pid, &status, 0);
	while (kill_children())
		wait(NULL);
	return status;
}

void keeper_run(const struct program *program, int link)
{
	int out[2], status;
	pid_t pid;

	detach(link);
	need(pipe2(out, O_CLOEXEC), "open a pipe");
	pid = need(fork(), "start a process");
	if (!pid)
		become(program, out[1]);
	close(out[1]);
	watch(pid, out[0]);
	status = kill_all(pid);

	output[strcspn(output, "\r\n")] = '\0';
	conclude(status ? OUTCOME_FAILED : OUTCOME_PASSED,
		 text_of("%s %d%s%s", WIFEXITED(status) ? "exit status" : "killed by signal",
			 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
			 *output ? ": " : "", output));
}
