/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands share. Each returns 0, or fills in cli->err and returns -1. */
#ifndef RINGCTL_CLI_H
#define RINGCTL_CLI_H

#include "client/client.h"

struct cli {
	bool json;
	bool dry_run;
	bool allow_empty;
	bool exit_code;
	const char *netns;
	struct words words;		/* those after the command's own */
	struct error err;
	struct client *client;		/* NULL until cli_connect() */
	u64 deadline;			/* ms on CLOCK_MONOTONIC; 0 for none */
	enum status status;		/* of a command that returns 0 */
};

/* Each is in cmd/, in the file named after its first word, and has a row in commands.c. */
int cmd_show(struct cli *cli);
int cmd_doctor(struct cli *cli);
int cmd_service_add(struct cli *cli);
int cmd_service_set(struct cli *cli);
int cmd_service_del(struct cli *cli);
int cmd_backend_add(struct cli *cli);
int cmd_backend_set(struct cli *cli);
int cmd_backend_drain(struct cli *cli);
int cmd_backend_del(struct cli *cli);
int cmd_set(struct cli *cli);
int cmd_xdp(struct cli *cli);
int cmd_lookup(struct cli *cli);
int cmd_flows(struct cli *cli);
int cmd_flush(struct cli *cli);
int cmd_fingerprint(struct cli *cli);
int cmd_save(struct cli *cli);
int cmd_restore_flows(struct cli *cli);
int cmd_restore_state(struct cli *cli);
int cmd_plan(struct cli *cli);
int cmd_apply(struct cli *cli);
int cmd_import_ipvs(struct cli *cli);
int cmd_import_keepalived(struct cli *cli);
int cmd_ring(struct cli *cli);
int cmd_simulate(struct cli *cli);
int cmd_top(struct cli *cli);
int cmd_monitor(struct cli *cli);
int cmd_metrics(struct cli *cli);

int cli_connect(struct cli *cli);
/* Reads the service @name, which must exist, or all of them for NULL. */
int cli_read(struct cli *cli, const char *name, struct snapshot *snapshot);
/* Likewise, for a command whose only word is an optional NAME. */
int cli_read_named(struct cli *cli, struct snapshot *snapshot);
/* As client_read(), for a command that runs for long: it waits out a reload of the module. */
int cli_poll(struct cli *cli, const char *name, struct snapshot *snapshot);
/* Limits how long cli_poll() and its callers wait, from now. */
void cli_set_timeout(struct cli *cli, u32 ms);
bool cli_timed_out(const struct cli *cli);
/* Reads every service, for a command that takes no words and has no JSON form. */
int cli_read_for_text(struct cli *cli, const char *command, struct snapshot *snapshot);
/* These give NULL, and an error, for what is not there. */
struct service *cli_service(struct cli *cli, const struct config *config, const char *name);
struct backend *cli_backend(struct cli *cli, const struct service *service,
			    const struct endpoint *at);

typedef int reader_fn(FILE *in, void *context, struct error *err);

/* Opens @path, or standard input for "-", and names it in an error. */
int cli_read_file(struct cli *cli, const char *path, reader_fn *reader, void *context);
int cli_read_config(struct cli *cli, const char *path, struct config *config);
/* On CLOCK_MONOTONIC. */
u64 now_ms(void);
const char *file_name(const char *path);
PRINTF(1) void warning(const char *format, ...);

#endif
