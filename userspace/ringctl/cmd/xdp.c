// SPDX-License-Identifier: GPL-2.0
#include "client/xdp.h"

#include "cli.h"
#include "output/json.h"

static int turn_on(struct cli *cli, const char *device)
{
	struct snapshot snapshot;
	bool serves = false;

	if (cli_read(cli, NULL, &snapshot))
		return -1;
	for_each_service(service, &snapshot.config)
		serves |= service->options.fastpath == RINGLB_FASTPATH_ON;
	config_free(&snapshot.config);

	if (xdp_attach(device, cli->dry_run, &cli->err))
		return -1;
	if (!serves)
		warning("XDP serves only services that have 'fastpath on', and there is none yet");
	return 0;
}

static int list_devices(struct cli *cli)
{
	struct xdp_device *devices;
	size_t count;

	if (xdp_list(&devices, &count, &cli->err))
		return -1;
	if (cli->json) {
		json_object *top = new_object(), *list = put_array(top, "devices");

		for (size_t i = 0; i < count; i++)
			put_text(append(list, new_object()), "name", devices[i].name);
		print_json(top, "\n");
	} else if (!count) {
		puts("XDP is on for no device");
	} else {
		for (size_t i = 0; i < count; i++)
			printf("%s: XDP is on\n", devices[i].name);
	}
	free(devices);
	return 0;
}

int cmd_xdp(struct cli *cli)
{
	static const char *const states[] = { "off", "on", NULL };
	const char *device;
	int on;

	if (!words_peek(&cli->words))
		return cli_connect(cli) ?: list_devices(cli);

	on = words_choose(&cli->words, "'on' or 'off'", states);
	device = on < 0 ? NULL : words_take(&cli->words, "a device's name");
	if (!device || words_end(&cli->words) || cli_connect(cli))
		return -1;
	if (on ? turn_on(cli, device) : xdp_detach(device, cli->dry_run, &cli->err))
		return -1;
	if (cli->json)
		return list_devices(cli);
	printf("%s: XDP %s %s\n", device, cli->dry_run ? "would be" : "is", states[on]);
	return 0;
}
