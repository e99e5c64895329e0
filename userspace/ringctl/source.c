// SPDX-License-Identifier: GPL-2.0
#include "source.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "model/validate.h"

int source_validate(const struct source *source, struct config *config, struct error *err)
{
	if (!config_validate(config, err))
		return 0;
	error_locate(err, err->file ?: file_name(source->path));
	return -1;
}

int source_blame(const struct source *source, const struct service *service, struct error *err)
{
	err->line = service->line;
	error_locate(err, service->file ?: file_name(source->path));
	return -1;
}

/* As a shell would match it, so that editors' hidden files stay out. */
static int is_conf(const struct dirent *entry)
{
	return !fnmatch("*.conf", entry->d_name, FNM_PERIOD);
}

static int list_files(struct source *source, struct error *err)
{
	const char *path = source->path, *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	struct dirent **entries;
	int count = scandir(path, &entries, is_conf, alphasort);

	if (count < 0)
		return mistake(err, "cannot read '%s': %s", path, strerror(errno));
	source->files = allocate(count, sizeof(*source->files));
	source->count = count;
	for (int i = 0; i < count; i++) {
		if (asprintf(&source->files[i], "%s%s%s", path, slash, entries[i]->d_name) < 0)
			must(NULL);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

static int merge_limits(struct limits *all, const struct limits *part, struct error *err)
{
	bool flows = all->max_flows && part->max_flows;

	if (flows || (all->max_ring_memory && part->max_ring_memory))
		return mistake(err, "an earlier file of the folder sets '%s' too; keep one",
			       flows ? "max-flows" : "max-ring-memory");
	all->max_flows = all->max_flows ?: part->max_flows;
	all->max_ring_memory = all->max_ring_memory ?: part->max_ring_memory;
	return 0;
}

static int merge(struct config *all, struct config *part, const char *file, struct error *err)
{
	for_each_service(service, part) {
		if (config_has_room(all, err))
			return -1;
		service->file = file;
		config_add(all, service);
		service->backends = NULL;
	}
	return merge_limits(&all->limits, &part->limits, err);
}

/* Each file stands alone, so a stray 'backend' cannot join another file's service. */
static int read_part(struct cli *cli, const char *file, struct config *all)
{
	struct config part;
	int result;

	if (cli_read_config(cli, file, &part))
		return -1;
	result = merge(all, &part, file, &cli->err);
	if (result)
		error_locate(&cli->err, file);
	config_free(&part);
	return result;
}

int source_read(struct cli *cli, const char *path, struct source *source)
{
	struct stat status;

	*source = (struct source){ .path = path };
	if (!strcmp(path, "-") || stat(path, &status) || !S_ISDIR(status.st_mode))
		return cli_read_config(cli, path, &source->config);

	if (list_files(source, &cli->err))
		return -1;
	for (size_t i = 0; i < source->count; i++)
		if (read_part(cli, source->files[i], &source->config))
			return -1;
	return source_validate(source, &source->config, &cli->err);
}

void source_free(struct source *source)
{
	config_free(&source->config);
	while (source->count)
		free(source->files[--source->count]);
	free(source->files);
}
