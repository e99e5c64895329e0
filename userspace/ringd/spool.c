// SPDX-License-Identifier: GPL-2.0
#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Room for 5,000 backends to change health at once. */
#define BUFFER_SIZE	(1 << 20)
#define FLUSH_SECONDS	1

/* The buffer is a pipe, which takes a line whole or not at all. */
static int inlet = STDERR_FILENO, outlet;
static atomic_uint lost;
static pthread_t thread;

void spool_write(const char *line)
{
	if (write(inlet, line, strlen(line)) < 0)
		lost++;
}

static void *copy_lines(void *in)
{
	char line[PIPE_BUF];

	while (fgets(line, sizeof(line), in)) {
		dprintf(STDERR_FILENO, "%s", line);
		/* The gap comes after all that was waiting. */
		if (lost && !poll(&(struct pollfd){ outlet, POLLIN }, 1, 0))
			dprintf(STDERR_FILENO, "ringd: %u lines were lost while the log was not read\n",
				atomic_exchange(&lost, 0));
	}
	return NULL;
}

static void flush(void)
{
	struct timespec limit;

	close(inlet);
	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_sec += FLUSH_SECONDS;
	pthread_timedjoin_np(thread, NULL, &limit);
}

int spool_start(struct error *err)
{
	int ends[2], number;

	if (pipe2(ends, O_CLOEXEC) || fcntl(ends[1], F_SETFL, O_NONBLOCK))
		return failure(err, errno, "cannot open a pipe: %s", strerror(errno));
	fcntl(ends[1], F_SETPIPE_SZ, BUFFER_SIZE);
	outlet = ends[0];
	number = pthread_create(&thread, NULL, copy_lines, must(fdopen(outlet, "r")));
	if (number)
		return failure(err, number, "cannot start a thread: %s", strerror(number));
	inlet = ends[1];
	atexit(flush);
	return 0;
}
