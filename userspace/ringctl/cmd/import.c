// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli.h"
#include "import/ipvs.h"
#include "import/keepalived.h"
#include "model/grammar.h"
#include "output/json.h"
#include "syntax/value.h"
#include "util/unicode.h"

struct job {
	const char *path;
	const char *what;	/* that the file is */
	const char *mend;	/* for one that has no service */
	char id[RINGLB_NAME_SIZE];
	struct import import;
};

/* The notes stay in the file, for whoever reads it later. */
static void write_import(FILE *out, const struct job *job)
{
	const struct import *import = &job->import;

	fprintf(out, "# Imported from %s.\n", job->what);
	for_each_of(const struct note, note, import->notes, import->count)
		fprintf(out, "# %s: %s: %s\n", import_place_text(import, note->place).s,
			loss_names[note->loss], note->text);
	fputc('\n', out);
	config_write(out, &import->config);
}

static void print_import_json(const struct job *job)
{
	const struct import *import = &job->import;
	json_object *top = new_object(), *notes;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	write_import(out, job);
	fclose(out);
	put_text(top, "config", must(text));
	free(text);

	notes = put_array(top, "notes");
	for_each_of(const struct note, note, import->notes, import->count) {
		struct origin origin = import_origin(import, note->place);
		json_object *object = append(notes, new_object());
		char file[PATH_MAX];

		unicode_escape(file, sizeof(file), origin.file ?: job->path);
		put_text(object, "file", file);
		put_count(object, "line", origin.line);
		put_flag(object, "left_out", note->loss != LOSS_DIFFERS);
		put_flag(object, "keep", note->loss == LOSS_KEEP);
		put_text(object, "text", note->text);
	}
	print_json(top, "\n");
}

static void warn_of_notes(const struct job *job)
{
	for_each_of(const struct note, note, job->import.notes, job->import.count) {
		struct origin origin = import_origin(&job->import, note->place);

		warning("%s:%u: %s: %s", origin.file ?: file_name(job->path), origin.line,
			loss_names[note->loss], note->text);
	}
}

static int print_import(struct cli *cli, const struct job *job)
{
	/* An empty file must not reach 'apply' as if all were well. */
	if (!job->import.config.count) {
		warn_of_notes(job);
		return mistake(&cli->err, "%s: no service was imported; %s", file_name(job->path),
			       job->mend);
	}
	if (cli->json) {
		print_import_json(job);
		return 0;
	}
	write_import(stdout, job);
	/* On a terminal they have just been shown. */
	if (!isatty(STDOUT_FILENO))
		warn_of_notes(job);
	return 0;
}

static int run_import(struct cli *cli, struct job *job, reader_fn *reader)
{
	int result = cli_read_file(cli, job->path, reader, job) ?: print_import(cli, job);

	import_free(&job->import);
	return result;
}

static int read_ipvs(FILE *in, void *context, struct error *err)
{
	struct job *job = context;

	return ipvs_import(in, &job->import, err);
}

int cmd_import_ipvs(struct cli *cli)
{
	struct job job = {
		.path = words_take(&cli->words, "a file, or '-'"),
		.what = "the output of 'ipvsadm -Sn'",
		.mend = "there is no rule that can be carried over; give what 'ipvsadm -Sn' prints when root runs it",
	};

	if (!job.path || words_end(&cli->words))
		return -1;
	return run_import(cli, &job, read_ipvs);
}

static int read_keepalived(FILE *in, void *context, struct error *err)
{
	struct job *job = context;

	return keepalived_import(&(struct keepalived_file){ in, job->path, job->id }, &job->import, err);
}

int cmd_import_keepalived(struct cli *cli)
{
	struct job job = {
		.path = words_take(&cli->words, "a file, or '-'"),
		.what = "keepalived's configuration",
		.mend = "there is no virtual_server that can be carried over; VRRP alone needs no import",
	};
	struct utsname host = {};

	/* As keepalived does without --config-id. */
	uname(&host);
	snprintf(job.id, sizeof(job.id), "%.*s", (int)strcspn(host.nodename, "."), host.nodename);
	if (!job.path ||
	    (words_accept(&cli->words, "id") && parse_name(&cli->words, "a host's id", job.id)) ||
	    words_end(&cli->words))
		return -1;
	return run_import(cli, &job, read_keepalived);
}
