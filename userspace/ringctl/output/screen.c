// SPDX-License-Identifier: GPL-2.0
#include "output/screen.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/unicode.h"

#define CSI		"\033["
/* The alternate screen, no cursor, and no wrapping, which wide characters could cause. */
#define ENTER		CSI "?1049h" CSI "?25l" CSI "?7l"
#define LEAVE		CSI "?7h" CSI "?25h" CSI "?1049l"
#define SEQUENCE_MS	20	/* for the rest of a key's sequence to arrive */

bool screen_is_available(void)
{
	return isatty(STDOUT_FILENO) && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
}

void screen_enter(struct screen *screen)
{
	static const int taken[] = { SIGWINCH, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP };
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&mask, taken[i]);
	sigprocmask(SIG_BLOCK, &mask, &screen->saved_mask);
	screen->signals = signalfd(-1, &mask, SFD_CLOEXEC);
	screen->styled = !*(getenv("NO_COLOR") ?: "");
	screen->keyboard = tcgetattr(STDIN_FILENO, &screen->saved_modes) ? -1 : STDIN_FILENO;
	if (screen->keyboard >= 0) {
		struct termios modes = screen->saved_modes;

		modes.c_lflag &= ~(ICANON | ECHO);
		modes.c_cc[VMIN] = 1;
		modes.c_cc[VTIME] = 0;
		tcsetattr(screen->keyboard, TCSANOW, &modes);
	}
	fputs(ENTER, stdout);
}

void screen_leave(struct screen *screen)
{
	fputs(LEAVE, stdout);
	fflush(stdout);
	if (screen->keyboard >= 0)
		tcsetattr(screen->keyboard, TCSANOW, &screen->saved_modes);
	close(screen->signals);
	sigprocmask(SIG_SETMASK, &screen->saved_mask, NULL);
}

static void take_signal(struct screen *screen)
{
	struct signalfd_siginfo info;

	if (read(screen->signals, &info, sizeof(info)) != sizeof(info) || info.ssi_signo == SIGWINCH)
		return;
	screen_leave(screen);
	raise((int)info.ssi_signo);
	screen_enter(screen);
}

static int next_byte(const struct screen *screen)
{
	struct pollfd keyboard = { screen->keyboard, POLLIN };
	u8 byte;

	return poll(&keyboard, 1, SEQUENCE_MS) > 0 && read(keyboard.fd, &byte, 1) == 1 ? byte : EOF;
}

/* Special keys send ESC, then '[' or 'O', any numbers, and one last character. */
static int take_sequence(const struct screen *screen)
{
	int first = next_byte(screen) == EOF ? EOF : next_byte(screen), last = first;

	while (last >= '0' && last <= ';')
		last = next_byte(screen);
	if (last == '~')
		return first == '5' ? KEY_PAGE_UP : first == '6' ? KEY_PAGE_DOWN : KEY_NONE;
	return last == 'A' ? KEY_UP : last == 'B' ? KEY_DOWN : KEY_NONE;
}

int screen_wait(struct screen *screen, int ms)
{
	struct pollfd sources[] = { { screen->signals, POLLIN }, { screen->keyboard, POLLIN } };
	int byte;

	if (poll(sources, ARRAY_SIZE(sources), ms) <= 0)
		return KEY_NONE;
	if (sources[0].revents) {
		take_signal(screen);
		return KEY_NONE;
	}
	byte = next_byte(screen);
	/* The terminal has hung up. */
	if (byte == EOF)
		screen->keyboard = -1;
	return byte == '\033' ? take_sequence(screen) : byte == EOF ? KEY_NONE : byte;
}

void screen_begin(struct screen *screen)
{
	struct winsize size = {};

	/* A serial line has no size. */
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	screen->rows = size.ws_row ?: 24;
	screen->columns = size.ws_col ?: 80;
	screen->row = 0;
}

void screen_line(struct screen *screen, enum style style, const char *text)
{
	static const char *const codes[] = {
		[STYLE_STRONG] = CSI "1m",
		[STYLE_HEADING] = CSI "7m",
		[STYLE_WARNING] = CSI "33m",
		[STYLE_FAULT] = CSI "1;31m",
	};
	const char *code = screen->styled ? codes[style] : NULL;

	if (screen->row >= screen->rows)
		return;
	printf(CSI "%uH" CSI "K%s%.*s%s", ++screen->row, code ?: "",
	       (int)unicode_prefix(text, screen->columns), text, code ? CSI "m" : "");
}

void screen_end(struct screen *screen)
{
	while (screen->row < screen->rows)
		screen_line(screen, STYLE_PLAIN, "");
	fflush(stdout);
}
