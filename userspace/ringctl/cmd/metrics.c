// SPDX-License-Identifier: GPL-2.0
#include "cli.h"
#include "client/metrics.h"

int cmd_metrics(struct cli *cli)
{
	struct snapshot snapshot;

	if (cli_read_for_text(cli, "metrics", &snapshot))
		return -1;
	metrics_write(stdout, &snapshot);
	config_free(&snapshot.config);
	return 0;
}
