// SPDX-License-Identifier: GPL-2.0
#include "output/report.h"

#include "model/grammar.h"
#include "model/names.h"
#include "model/options.h"
#include "output/human.h"
#include "output/json.h"
#include "ring/movement.h"

#define TEXT_TRANSFERS	10
#define JSON_TRANSFERS	10000

static const char *const change_names[] = {
	[CHANGE_NONE] = "none", [CHANGE_ADDED] = "added", [CHANGE_CHANGED] = "changed",
	[CHANGE_RENAMED] = "renamed", [CHANGE_DELETED] = "deleted",
};

static bool is_listed(const struct report *report, const struct change *change)
{
	return change->kind != CHANGE_NONE || report->detail == DETAIL_MOVED;
}

static void put_sides(json_object *object, json_object *before, json_object *after)
{
	put(object, "before", before);
	put(object, "after", after);
}

static void put_diff(json_object *object, const struct change *change)
{
	json_object *backends;

	if (change_alters_service(change))
		put_sides(object, change->before ? service_json(change->before) : NULL,
			  change->after ? service_json(change->after) : NULL);
	backends = put_array(object, "backends");
	for_each_pair(pair, change)
		if (pairing_differs(&pair))
			put_sides(append(backends, new_object()), backend_json(pair.before),
				  backend_json(pair.after));
}

static void put_transfers(json_object *array, const struct movement *movement)
{
	for (size_t i = 0; i < movement->count; i++) {
		json_object *object = append(array, new_object());

		put(object, "from", backend_name_json(movement->transfers[i].from));
		put(object, "to", backend_name_json(movement->transfers[i].to));
		put_real(object, "share", movement->transfers[i].share);
	}
}

static json_object *change_json(const struct report *report, const struct change *change)
{
	bool transfers = report->detail == DETAIL_TRANSFERS;
	json_object *object = new_object();
	struct movement movement;

	movement_measure(&movement, change, transfers ? JSON_TRANSFERS : 0);
	put_text(object, "name", change_service(change)->name);
	put_text(object, "change", change_names[change->kind]);
	put_real(object, "moved", movement.moved);
	put_real(object, "moved_between_unchanged", movement.between_unchanged);
	put_text(object, "cause", movement.cause);
	put_count(object, "flows_ended", change_flows_ended(change));
	if (transfers) {
		put_diff(object, change);
		put_transfers(put_array(object, "moves"), &movement);
	}
	movement_free(&movement);
	return object;
}

static json_object *limits_json(const struct limits *limits)
{
	json_object *object = new_object();

	put_optional(object, "max_flows", limits->max_flows, limits->max_flows);
	put_optional(object, "max_ring_memory", limits->max_ring_memory, limits->max_ring_memory);
	return object;
}

static void print_plan_json(const struct report *report, const struct plan *plan)
{
	json_object *top = new_object(), *services = put_array(top, "services");

	for (size_t i = 0; i < plan->count; i++)
		if (is_listed(report, &plan->changes[i]))
			append(services, change_json(report, &plan->changes[i]));
	if (!limits_equal(&plan->before->limits, &plan->after->limits))
		put_sides(put(top, "limits", new_object()), limits_json(&plan->before->limits),
			  limits_json(&plan->after->limits));
	if (report->detail == DETAIL_TRANSFERS)
		put_count(top, "hidden", report->hidden);
	put_flag(top, "changed", plan->differs);
	put_flag(top, "applied", report->done);
	print_json(top, "\n");
}

static void print_difference(const char *prefix, const char *before, const char *after)
{
	if (strcmp(before, after) != 0)
		printf("%s %s -> %s\n", prefix, before, after);
}

static struct text place_text(const struct service *service)
{
	return match_text(&service->match);
}

static void print_service_changes(const struct service *before, const struct service *after)
{
	printf("~ service %s %s\n", after->name, place_text(after).s);
	print_difference("    ~ name", before->name, after->name);
	print_difference("    ~ address", place_text(before).s, place_text(after).s);
	if (before->leaving != after->leaving)
		puts(after->leaving ? "    ~ is deleted with its last backend" : "    ~ stays after all");
	if (before->status.unreadable_check)
		puts("    - a check that another program stored");
	for_each_option(option) {
		if (option_equal(option, &before->options, &after->options))
			continue;
		printf("    ~ %s ", option->word);
		option_write(stdout, option, &before->options);
		fputs(" -> ", stdout);
		option_write(stdout, option, &after->options);
		putchar('\n');
	}
}

static const char *state_word(const struct backend *backend)
{
	return backend->leaving ? "leaving" : name_of(state_names, backend->state);
}

static struct text cap_text(const struct backend *backend)
{
	return backend->max_flows ? text_of("%u", backend->max_flows) : text_of("none");
}

static void print_backend_changes(const struct backend *before, const struct backend *after)
{
	struct text at = text_of("    ~ backend %s", endpoint_text(&after->at).s);

	print_difference("    ~ backend", endpoint_text(&before->at).s, endpoint_text(&after->at).s);
	print_difference(text_of("%s weight", at.s).s, text_of("%u", before->weight).s,
			 text_of("%u", after->weight).s);
	print_difference(text_of("%s id", at.s).s, *before->id ? before->id : "(no id)",
			 *after->id ? after->id : "(no id)");
	print_difference(text_of("%s state", at.s).s, state_word(before), state_word(after));
	print_difference(text_of("%s backup", at.s).s, switch_names[before->backup],
			 switch_names[after->backup]);
	print_difference(text_of("%s max-flows", at.s).s, cap_text(before).s, cap_text(after).s);
	if (after->sets_health)
		print_difference(text_of("%s health", at.s).s, health_word(before), health_word(after));
	if (after->leaving && after->sets_deadline)
		printf("%s is deleted when empty, or in %s\n", at.s, time_text(after->deadline).s);
}

static void print_diff(const struct change *change)
{
	if (change->before && change->after) {
		print_service_changes(change->before, change->after);
	} else {
		fputs(change->after ? "+ " : "- ", stdout);
		service_write(stdout, change_service(change));
		putchar('\n');
	}
	for_each_pair(pair, change) {
		if (pair.before && pair.after) {
			print_backend_changes(pair.before, pair.after);
			continue;
		}
		fputs(pair.after ? "    + " : "    - ", stdout);
		backend_write(stdout, pair.after ?: pair.before);
		putchar('\n');
	}
}

static void print_effect(const struct report *report, const struct movement *movement, u64 ended)
{
	printf("%s of the hash space %s", percent_text(movement->moved).s,
	       report->done ? "moved" : "would move");
	if (movement->between_unchanged)
		printf(", %s between unchanged backends", percent_text(movement->between_unchanged).s);
	else if (movement->moved > 0 && movement->moved < 1)
		fputs(", none of it between unchanged backends", stdout);
	if (movement->cause && movement->moved > 0)
		printf(", because the service's %s changes",
		       strcmp(movement->cause, "vnodes") != 0 ? movement->cause : "count of vnodes");
	if (ended)
		printf("; %s %s", count_of(ended, "open flow").s, report->done ? "ended" : "would end");
	putchar('\n');
}

static void print_transfers(const struct movement *movement)
{
	for (size_t i = 0; i < movement->count && i < TEXT_TRANSFERS; i++)
		printf("  %9s  from %s to %s\n", percent_text(movement->transfers[i].share).s,
		       backend_label(movement->transfers[i].from).s,
		       backend_label(movement->transfers[i].to).s);
}

static void print_remainder(const struct movement *movement)
{
	double rest = movement->moved;

	if (movement->count <= TEXT_TRANSFERS)
		return;
	for (size_t i = 0; i < TEXT_TRANSFERS; i++)
		rest -= movement->transfers[i].share;
	printf("  %9s  in smaller moves, which 'plan -j' lists\n", percent_text(rest).s);
}

static void print_change(const struct report *report, const struct change *change)
{
	struct movement movement;

	movement_measure(&movement, change,
			 report->detail == DETAIL_TRANSFERS ? TEXT_TRANSFERS + 1 : 0);
	if (report->detail == DETAIL_MOVED) {
		printf("%s: ", change_service(change)->name);
		if (change->kind == CHANGE_NONE)
			fputs("already so; ", stdout);
		else if (change->kind != CHANGE_CHANGED)
			printf("%s%s; ", report->done ? "" : "would be ", change_names[change->kind]);
	} else {
		print_diff(change);
		fputs("  ", stdout);
	}
	print_effect(report, &movement, change_flows_ended(change));
	print_transfers(&movement);
	print_remainder(&movement);
	movement_free(&movement);
}

static void print_plan_text(const struct report *report, const struct plan *plan)
{
	const struct limits *before = &plan->before->limits, *after = &plan->after->limits;

	print_difference("~ max-flows", max_flows_text(before).s, max_flows_text(after).s);
	print_difference("~ max-ring-memory", max_ring_memory_text(before).s,
			 max_ring_memory_text(after).s);
	for (size_t i = 0; i < plan->count; i++)
		if (is_listed(report, &plan->changes[i]))
			print_change(report, &plan->changes[i]);
	if (!plan->differs && (report->detail != DETAIL_MOVED || !plan->count))
		puts(report->hidden ? "There is nothing to change in this service." :
				      "There is nothing to change.");
	if (report->hidden)
		printf("This hides the changes to %s, which 'apply' would make too.\n",
		       count_of(report->hidden, "other service").s);
}

void report_print(const struct report *report, const struct plan *plan)
{
	(report->json ? print_plan_json : print_plan_text)(report, plan);
}
