// SPDX-License-Identifier: GPL-2.0
#include "check/confine.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/base.h"

int confine_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capset, &header, none) ? -1 : 0;
}

/* What cannot be listed or opened gets no rule, and so stays unreadable. */
static void allow_all_but(int rules, const char *folder, const char *name)
{
	DIR *listing = opendir(folder);
	const struct dirent *entry;

	if (!listing)
		return;
	while ((entry = readdir(listing))) {
		struct landlock_path_beneath_attr rule = { LANDLOCK_ACCESS_FS_READ_FILE };

		if (!strcmp(entry->d_name, name) || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		rule.parent_fd = openat(dirfd(listing), entry->d_name, O_PATH | O_NOFOLLOW);
		if (rule.parent_fd < 0)
			continue;
		syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
		close(rule.parent_fd);
	}
	closedir(listing);
}

/* Landlock can only allow, so this allows all that branches off the way to the file. */
int confine_reading(const char *path)
{
	const struct landlock_ruleset_attr reading = { LANDLOCK_ACCESS_FS_READ_FILE };
	int rules = (int)syscall(SYS_landlock_create_ruleset, &reading, sizeof(reading), 0);
	char way[PATH_MAX], *slash;

	if (rules < 0)
		return -1;
	snprintf(way, sizeof(way), "%s", path);
	while ((slash = strrchr(way, '/'))) {
		*slash = '\0';
		allow_all_but(rules, *way ? way : "/", slash + 1);
	}
	return syscall(SYS_landlock_restrict_self, rules, 0) ? -1 : close(rules);
}
