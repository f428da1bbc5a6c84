#include "jailsh/transfers.h"

#include <stdio.h>
#include <unistd.h>

#include "lib/base/cleanup.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

enum {
	SFTP_OPEN = 3,
	SFTP_WRITE = 6,
	SFTP_REMOVE = 13,
	SFTP_RMDIR = 15,
	SFTP_RENAME = 18,
	SFTP_EXTENDED = 200
};

#define SFTP_CHANGES 0x1eU /* the flags to write, append, create and truncate */
#define SFTP_HEAD 5	   /* a length and a type */

void transfers_start(struct transfers *transfers, const char *command)
{
	AUTO_STRINGS struct strings words = { 0 };

	*transfers = (struct transfers){ .stream = -1 };
	text_split(command, " \t", &words);
	if (!words.count)
		return;

	const char *program = basename(words.item[0]);
	if (text_equal(program, "sftp-server"))
		transfers->stream = STDIN_FILENO;
	for (size_t i = 1; text_equal(program, "scp") && i < words.count && words.item[i][0] == '-';
	     i++) {
		transfers->protocol = SCP;
		if (strpbrk(words.item[i], "tf"))
			transfers->stream =
				strchr(words.item[i], 't') ? STDIN_FILENO : STDOUT_FILENO;
	}
}

struct cursor {
	const unsigned char *at, *end;
};

static uint32_t take_number(struct cursor *cursor)
{
	uint32_t number = 0;

	for (int i = 0; i < 4; i++)
		number = number << 8 | (cursor->at < cursor->end ? *cursor->at++ : 0U);
	return number;
}

/* A long one is cut short. */
static void take_text(struct cursor *cursor, char *text, size_t size)
{
	const size_t stated = take_number(cursor),
		     length = MIN(stated, (size_t)(cursor->end - cursor->at));

	memset(text, 0, size);
	memcpy(text, cursor->at, MIN(length, size - 1));
	cursor->at += length;
}

static bool read_packet(struct cursor *cursor, struct transfer *transfer)
{
	const unsigned type = *cursor->at++;
	bool renames = type == SFTP_RENAME;

	take_number(cursor);
	if (type == SFTP_EXTENDED) {
		take_text(cursor, transfer->path, sizeof(transfer->path));
		renames = text_equal(transfer->path, "posix-rename@openssh.com");
	}
	take_text(cursor, transfer->path, sizeof(transfer->path));
	if (renames)
		take_text(cursor, transfer->to, sizeof(transfer->to));
	transfer->act = renames				     ? TRANSFER_RENAME
			: type != SFTP_OPEN		     ? TRANSFER_REMOVE
			: take_number(cursor) & SFTP_CHANGES ? TRANSFER_UPLOAD
							     : TRANSFER_DOWNLOAD;
	return renames || type == SFTP_OPEN || type == SFTP_REMOVE || type == SFTP_RMDIR;
}

/* Each of these two gets one byte more at a time, and returns whether that completes a transfer. */
static bool step_sftp(struct transfers *transfers, struct transfer *transfer)
{
	struct cursor cursor = { transfers->start, transfers->start + transfers->used };

	if (transfers->used < SFTP_HEAD)
		return false;

	const uint64_t size = (uint64_t)take_number(&cursor) + 4;
	if (*cursor.at != SFTP_WRITE && transfers->used < MIN(size, sizeof(transfers->start)))
		return false;
	transfers->skipped = size - MIN(size, transfers->used);
	transfers->used = 0;
	return read_packet(&cursor, transfer);
}

/* "C0644 SIZE NAME" is a file, whose bytes and a NUL follow. "D..." and "E" enclose a directory. */
static bool step_scp(struct transfers *transfers, struct transfer *transfer)
{
	char *line = (char *)transfers->start, *directory = transfers->directory;
	uint64_t size = 0;

	if (line[transfers->used - 1] != '\n' && transfers->used < sizeof(transfers->start))
		return false;
	line[transfers->used - 1] = '\0';
	transfers->used = 0;

	const char *digits = strchr(line, ' '), *name = digits ? strchr(digits + 1, ' ') : NULL;
	if (line[0] == 'E')
		*(strrchr(directory, '/') ? strrchr(directory, '/') : directory) = '\0';
	if (!name || !text_number(digits + 1, &size) || !strchr("CD", line[0]))
		return false;
	if (snprintf(transfer->path, sizeof(transfer->path), "%s%s%s", directory,
		     directory[0] ? "/" : "", name + 1) < 0)
		return false;
	if (line[0] == 'D')
		text_copy(directory, sizeof(transfers->directory), transfer->path);
	transfers->skipped = line[0] == 'C' ? size + 1 : 0;
	transfer->act = transfers->stream == STDIN_FILENO ? TRANSFER_UPLOAD : TRANSFER_DOWNLOAD;
	return line[0] == 'C';
}

void transfers_read(struct transfers *transfers, const char *bytes, size_t length,
		    transfer_function *found, void *context)
{
	struct transfer transfer = { 0 };

	for (size_t at = 0; at < length;) {
		const size_t passed = (size_t)MIN(transfers->skipped, length - at);

		transfers->skipped -= passed;
		if ((at += passed) == length)
			return;
		transfers->start[transfers->used++] = (unsigned char)bytes[at++];
		if ((transfers->protocol == SFTP ? step_sftp : step_scp)(transfers, &transfer)) {
			found(context, &transfer);
			transfer = (struct transfer){ 0 };
		}
	}
}
