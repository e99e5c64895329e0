// SPDX-License-Identifier: GPL-2.0
/*
 * repeat JOB [rounds N] [pause MS] COMMAND...
 *	Runs COMMAND again and again in a thread of its own. A set of sockets that
 *	a job uses belongs to that job until it is stopped.
 * progress JOB
 *	Answers "DONE FAILED", the rounds so far.
 * stop [JOB]
 *	Lets the round end. Answers "DONE FAILED" and the first failure's words.
 *	With no JOB it stops them all, and answers nothing.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "actor.h"

struct job {
	char name[NAME_SIZE], failure[256];
	char *line;	/* NULL in a free slot */
	unsigned long rounds, pause;
	pthread_t thread;
	atomic_bool stopping;
	atomic_ulong done, failed;
};

static struct job jobs[32];

static void *job_run(void *argument)
{
	struct job *job = argument;
	const char *answer;

	/* Dozens of jobs must not starve the test that started them. */
	setpriority(PRIO_PROCESS, gettid(), 10);
	do {
		if (execute(job->line, &answer))
			job->done++;
		else if (!job->failed++)
			snprintf(job->failure, sizeof(job->failure), "%s", answer);
		if (job->pause)
			usleep(job->pause * 1000);
	} while (!job->stopping && job->done + job->failed != job->rounds);
	return NULL;
}

static struct job *job_word(void)
{
	const char *name = word();

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		if (jobs[i].line && !strcmp(jobs[i].name, name))
			return &jobs[i];
	fail("there is no job '%s'", name);
}

static void job_end(struct job *job)
{
	job->stopping = true;
	pthread_join(job->thread, NULL);
	free(job->line);
	job->line = NULL;
}

COMMAND(repeat)
{
	struct job *job = jobs;

	while (job->line)
		if (++job == jobs + ARRAY_SIZE(jobs))
			fail("too many jobs");
	memset(job, 0, sizeof(*job));
	snprintf(job->name, sizeof(job->name), "%s", word());
	if (keyword("rounds"))
		job->rounds = number();
	if (keyword("pause"))
		job->pause = number();
	job->line = strdup(rest_of_line());
	if (!job->line || pthread_create(&job->thread, NULL, job_run, job))
		abort();
}

COMMAND(progress)
{
	const struct job *job = job_word();

	say("%lu %lu", job->done, job->failed);
}

COMMAND(stop)
{
	struct job *job;

	if (more_words()) {
		job = job_word();
		job_end(job);
		say("%lu %lu %s", job->done, job->failed, job->failure);
		return;
	}
	for (job = jobs; job < jobs + ARRAY_SIZE(jobs); job++)
		job->stopping = true;
	for (job = jobs; job < jobs + ARRAY_SIZE(jobs); job++)
		if (job->line)
			job_end(job);
}
