/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The whole terminal, for a view that is drawn again and again. It speaks the few codes
 * that all terminals share, because a curses library would slow every command's start.
 */
#ifndef RINGCTL_SCREEN_H
#define RINGCTL_SCREEN_H

#include <signal.h>
#include <termios.h>

#include "util/base.h"

struct screen {
	unsigned int rows;
	unsigned int columns;
	unsigned int row;	/* the next to be drawn */
	bool styled;
	int keyboard;		/* -1 if there is none */
	int signals;
	struct termios saved_modes;
	sigset_t saved_mask;
};

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_HEADING,
	STYLE_WARNING,
	STYLE_FAULT,
};

/* What screen_wait() returns, apart from a plain key's character. */
enum key {
	KEY_NONE = 256,		/* the time is up, or the screen must be drawn again */
	KEY_UP,
	KEY_DOWN,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
};

/* Whether standard output is a terminal that can be drawn on. */
bool screen_is_available(void);
void screen_enter(struct screen *screen);
void screen_leave(struct screen *screen);
/* A signal that ends or stops the program does so here, with the terminal put back. */
int screen_wait(struct screen *screen, int ms);

/* Starts at the top, and learns the size. */
void screen_begin(struct screen *screen);
/* What passes the right edge or the last row is left out. */
void screen_line(struct screen *screen, enum style style, const char *text);
void screen_end(struct screen *screen);

#endif
