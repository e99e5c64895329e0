// SPDX-License-Identifier: GPL-2.0
#include "imported.h"

struct imported imported_of(struct import *import, const struct error *err)
{
	struct imported result = { err->status ? "" : text_of_config(&import->config), "", *err };

	for_each_of(const struct note, note, import->notes, import->count) {
		struct origin origin = import_origin(import, note->place);

		result.notes = format("%s\n%s%s%u: %s: %s", result.notes, origin.file ?: "",
				      origin.file ? ":" : "", origin.line, loss_names[note->loss],
				      note->text);
	}
	if (err->file)
		result.err.file = format("%s", err->file);
	import_free(import);
	return result;
}
