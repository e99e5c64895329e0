// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cli.h"
#include "import/ipvs.h"
#include "model/grammar.h"
#include "output/json.h"

static const char *const loss_names[] = {
	[LOSS_DIFFERS] = "differs", [LOSS_LEFT_OUT] = "left out"
};

static int read_import(FILE *in, void *import, struct error *err)
{
	return ipvs_import(in, import, err);
}

/* The notes stay in the file, for whoever reads it later. */
static void write_import(FILE *out, const struct import *import)
{
	fputs("# Imported from the output of 'ipvsadm -Sn'.\n", out);
	for_each_of(const struct note, note, import->notes, import->count)
		fprintf(out, "# line %u: %s: %s\n", note->line, loss_names[note->loss], note->text);
	if (import->config.count)
		fputc('\n', out);
	config_write(out, &import->config);
}

static void print_import_json(const struct import *import)
{
	json_object *top = new_object(), *notes;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	write_import(out, import);
	fclose(out);
	put_text(top, "config", must(text));
	free(text);

	notes = put_array(top, "notes");
	for (size_t i = 0; i < import->count; i++) {
		json_object *object = append(notes, new_object());

		put_count(object, "line", import->notes[i].line);
		put_flag(object, "left_out", import->notes[i].loss == LOSS_LEFT_OUT);
		put_text(object, "text", import->notes[i].text);
	}
	print_json(top, "\n");
}

static void print_import(const struct import *import, const char *path)
{
	write_import(stdout, import);
	/* On a terminal they have just been shown. */
	for (size_t i = 0; i < import->count && !isatty(STDOUT_FILENO); i++)
		warning("%s:%u: %s: %s", file_name(path), import->notes[i].line,
			loss_names[import->notes[i].loss], import->notes[i].text);
}

int cmd_import(struct cli *cli)
{
	const char *path = words_take(&cli->words, "a file, or '-'");
	struct import import;

	if (!path || words_end(&cli->words) || cli_read_file(cli, path, read_import, &import))
		return -1;
	if (!import.config.count && !import.count)
		return mistake(&cli->err, "%s: there is no rule; give what 'ipvsadm -Sn' prints when root runs it",
			       file_name(path));
	if (cli->json)
		print_import_json(&import);
	else
		print_import(&import, path);
	import_free(&import);
	return 0;
}
