// SPDX-License-Identifier: GPL-2.0
#include "cli.h"
#include "doctor/doctor.h"
#include "output/human.h"
#include "output/json.h"
#include "util/unicode.h"

/* Of one cause. One fault of the host can be found for each of thousands of backends. */
#define MOST_PRINTED	3

static void print_as_json(const struct findings *findings)
{
	json_object *top = new_object();
	json_object *faults = put_array(top, "findings"), *notes = put_array(top, "notes");

	for_each_of(const struct finding, finding, findings->list, findings->count) {
		json_object *object = append(finding->cause < FIRST_NOTE ? faults : notes, new_object());

		put_text(object, "cause", cause_name(finding->cause));
		put_text(object, "service", finding->service ? finding->service->name : NULL);
		put(object, "backend", backend_name_json(finding->backend));
		put_text(object, "text", finding->text);
		put_text(object, "mend", finding->mend);
	}
	print_json(top, "\n");
}

static void print_finding(const struct finding *finding)
{
	char name[4 * RINGLB_NAME_SIZE];

	printf("%s %s", finding->cause < FIRST_NOTE ? "fault" : "note", cause_name(finding->cause));
	if (finding->service) {
		unicode_escape(name, sizeof(name), finding->service->name);
		printf(", in service %s", name);
	}
	printf("\n  %s\n", finding->text);
	if (finding->mend)
		printf("  $ %s\n", finding->mend);
}

static void print_as_text(const struct findings *findings)
{
	for (size_t first = 0, alike; first < findings->count; first += alike) {
		alike = findings_alike(findings, &findings->list[first]);
		if (first)
			putchar('\n');
		for (size_t i = 0; i < alike && i < MOST_PRINTED; i++)
			print_finding(&findings->list[first + i]);
		if (alike > MOST_PRINTED)
			printf("and %s more of this kind, which 'ringctl -j doctor' lists\n",
			       grouped_text(alike - MOST_PRINTED).s);
	}
}

int cmd_doctor(struct cli *cli)
{
	struct findings findings;
	struct snapshot snapshot;
	int result;

	if (cli_read_named(cli, &snapshot))
		return -1;
	result = doctor_examine(cli->client, &snapshot, &findings, &cli->err);
	if (!result) {
		(cli->json ? print_as_json : print_as_text)(&findings);
		if (findings.count && findings.list->cause < FIRST_NOTE)
			cli->status = STATUS_DIFFERENT;
		findings_free(&findings);
	}
	config_free(&snapshot.config);
	return result;
}
