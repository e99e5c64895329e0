// SPDX-License-Identifier: GPL-2.0
/*
 * snmp NS GROUP NAME
 *	One of the stack's own counters, such as "Tcp PassiveOpens".
 */
#include <stdio.h>
#include <string.h>

#include "actor.h"

#define LINE_SIZE 1024

COMMAND(snmp)
{
	char names[LINE_SIZE], values[LINE_SIZE], *name_at = names, *value_at = values;
	const char *group, *wanted;
	bool found = false;
	FILE *file;

	netns_enter(word());
	group = word();
	wanted = word();
	file = fopen("/proc/thread-self/net/snmp", "r");
	if (!file)
		fail("cannot read the counters");
	while (!found && fgets(names, sizeof(names), file) && fgets(values, sizeof(values), file))
		found = !strncmp(names, group, strlen(group)) && names[strlen(group)] == ':';
	fclose(file);

	while (found && name_at && value_at) {
		const char *value = strsep(&value_at, " \n");

		if (!strcmp(strsep(&name_at, " \n"), wanted)) {
			say("%s", value);
			return;
		}
	}
	fail("there is no counter %s %s", group, wanted);
}
