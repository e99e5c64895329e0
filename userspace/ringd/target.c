// SPDX-License-Identifier: GPL-2.0
#include "target.h"

#include "daemon.h"
#include "model/names.h"
#include "util/unicode.h"

/* 2^32 over the golden ratio: any run of its multiples is spread evenly. */
#define PHASE_STEP	0x9e3779b9U

static struct queue passing = TAILQ_HEAD_INITIALIZER(passing);
static struct queue failing = TAILQ_HEAD_INITIALIZER(failing);
static struct event *dispatcher;
static size_t running, max_running;

static const struct check *check_of(const struct target *target)
{
	return &target->attempt.service->options.check;
}

static struct text target_text(const struct target *target)
{
	return text_of("service %s backend %s", target->attempt.service->name,
		       endpoint_text(&target->attempt.backend->at).s);
}

static void dequeue(struct target *target)
{
	if (target->queue)
		TAILQ_REMOVE(target->queue, target, link);
	target->queue = NULL;
}

/* Backends that hang hold a descriptor for long, so they never get the last quarter. */
static struct target *next_to_start(void)
{
	struct target *sound = running < max_running ? TAILQ_FIRST(&passing) : NULL;
	struct target *suspect = running < max_running - max_running / 4 ?
				 TAILQ_FIRST(&failing) : NULL;

	return sound && (!suspect || sound->due <= suspect->due) ? sound : suspect;
}

static void wake_dispatcher(void)
{
	if (next_to_start())
		event_active(dispatcher, 0, 0);
}

static void dispatch(int descriptor, short events, void *context)
{
	struct target *target = next_to_start();

	if (!target)
		return;
	dequeue(target);
	/* Turns that were missed are skipped, which keeps the starts spread out. */
	if (!target->early)
		target->due += check_of(target)->interval;
	while (target->due <= now())
		target->due += check_of(target)->interval;
	target->early = false;
	running++;
	attempt_start(&target->attempt, daemon_client());
	wake_dispatcher();
}

static void on_due(int descriptor, short events, void *context)
{
	static u64 quiet_until;
	struct target *target = context;

	target->queue = target->failing ? &failing : &passing;
	TAILQ_INSERT_TAIL(target->queue, target, link);
	if (!next_to_start())
		log_seldom(&quiet_until, "checks are waiting for descriptors; raise the limit on open files, or lower check-timeout");
	wake_dispatcher();
}

static void tell_kernel(struct target *target)
{
	target->unreported = true;
	daemon_health_changed(target->attempt.service);
}

static void set_reason(struct target *target, const char *reason)
{
	char safe[RINGLB_REASON_SIZE] = "", *kept = target->attempt.backend->status.reason;

	unicode_escape(safe, sizeof(safe), reason);
	if (!strcmp(safe, kept))
		return;
	memcpy(kept, safe, sizeof(safe));
	tell_kernel(target);
}

static void count(struct target *target, bool passed, const char *reason)
{
	enum ringlb_health seen = passed ? RINGLB_HEALTH_UP : RINGLB_HEALTH_DOWN;
	enum ringlb_health *health = &target->attempt.backend->status.health;
	const struct check *check = check_of(target);
	u32 rise = *health == RINGLB_HEALTH_CHECKING ? 1 : check->rise;

	if (passed && !target->proven)
		daemon_health_changed(target->attempt.service);
	target->proven |= passed;
	target->streak = target->failing == !passed ? target->streak + 1 : 1;
	target->failing = !passed;
	if (seen == *health || target->streak < (passed ? rise : check->fall))
		return;

	log_line("%s is %s after %u %s check%s: %s", target_text(target).s, health_names[seen],
		 target->streak, check_kind_names[check->method.kind],
		 target->streak == 1 ? "" : "s", reason);
	*health = seen;
	tell_kernel(target);
}

static void on_outcome(struct attempt *attempt, enum outcome outcome, const char *reason)
{
	const struct backend_status *status = &attempt->backend->status;
	struct target *target = (struct target *)attempt;
	static u64 quiet_until;

	if (outcome == OUTCOME_UNKNOWN) {
		log_seldom(&quiet_until, "%s is not checked: %s", target_text(target).s, reason);
		set_reason(target, text_of(CHECK_CANNOT_RUN "%s", reason).s);
		return;
	}
	count(target, outcome == OUTCOME_PASSED, reason);
	if (status->health != RINGLB_HEALTH_UP && outcome == OUTCOME_FAILED)
		set_reason(target, reason);
	else if (status->health == RINGLB_HEALTH_UP || check_cannot_run(status->reason))
		set_reason(target, "");
}

static void on_done(struct attempt *attempt)
{
	struct target *target = (struct target *)attempt;

	timer_set(target->timer, target->due);
	running--;
	wake_dispatcher();
}

/* A backend that is checking has its first turn at once, and its later ones spread out too. */
static void begin(struct target *target)
{
	bool at_once = target->attempt.backend->status.health == RINGLB_HEALTH_CHECKING;
	u32 interval = check_of(target)->interval;
	static u32 phase;

	phase += PHASE_STEP;
	target->due = now() + ((u64)phase * interval >> 32);
	target->streak = 0;
	target->early = at_once;
	timer_set(target->timer, at_once ? now() : target->due);
}

static void halt(struct target *target)
{
	running -= attempt_is_running(&target->attempt);
	attempt_cancel(&target->attempt);
	event_del(target->timer);
	dequeue(target);
	wake_dispatcher();
}

void targets_init(size_t descriptors)
{
	max_running = descriptors;
	dispatcher = loop_event(-1, 0, PRIORITY_START, dispatch, NULL);
}

struct target *target_new(const struct service *service, struct backend *backend)
{
	struct target *target = allocate(1, sizeof(*target));

	target->attempt = (struct attempt){ service, backend, on_outcome, on_done };
	target->timer = loop_event(-1, 0, PRIORITY_DEADLINE, on_due, target);
	begin(target);
	return target;
}

/* Whether ringd's own checks say more than a reading of the kernel can. */
static bool is_sure(const struct target *target)
{
	enum ringlb_health health = target->attempt.backend->status.health;

	return target->streak && health == (target->failing ? RINGLB_HEALTH_DOWN : RINGLB_HEALTH_UP);
}

void target_move(struct target *target, const struct service *service, struct backend *backend)
{
	bool same = !memcmp(check_of(target), &service->options.check, sizeof(struct check));
	const struct backend_status *own = &target->attempt.backend->status;
	struct backend_status *read = &backend->status;
	bool anew = read->epoch && read->epoch != own->epoch;

	/* The kernel may have forgotten: the backend was added again, or the module reloaded. */
	if (!anew && (is_sure(target) || (target->unreported && read->epoch == own->epoch))) {
		target->unreported = read->health != own->health ||
				     strcmp(read->reason, own->reason) != 0;
		read->health = own->health;
		memcpy(read->reason, own->reason, sizeof(read->reason));
	} else {
		target->unreported = false;
	}
	target->attempt.service = service;
	target->attempt.backend = backend;
	if (anew)
		target->proven = target->failing = false;
	if (anew || !same) {
		halt(target);
		begin(target);
	}
}

void target_free(struct target *target)
{
	if (!target)
		return;
	halt(target);
	event_free(target->timer);
	free(target);
}
