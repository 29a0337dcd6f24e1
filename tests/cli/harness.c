/* SPDX-License-Identifier: BSD-3-Clause */
#include "harness.h"

#include <endian.h>
#include <fcntl.h>
#include <ftw.h>
#include <iconv.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_BYTES 65536
#define TIMEOUT_SECONDS 60

char out[OUTPUT_BYTES], err[OUTPUT_BYTES];
static char scratch[PATH_MAX];
static struct json_object *document;
static char *fingerprint;

int enter_scratch(void **state)
{
	const char *base = getenv("PMRAID_TEST_DIR");

	(void)state;
	signal(SIGPIPE, SIG_IGN);
	snprintf(scratch, sizeof(scratch), "%s/pmraid-cli-XXXXXX", base ? base : "/dev/shm");
	return !mkdtemp(scratch) || chdir(scratch) || mkdir("v", 0700) ? -1 : 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

int leave_scratch(void **state)
{
	(void)state;
	return chdir("/") ? -1 : nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

__attribute__((noreturn)) static void become_shell(const char *command, int in, int to, int errors)
{
	const char *inherited = getenv("PATH");
	char *path;

	signal(SIGINT, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	alarm(TIMEOUT_SECONDS);
	if (dup2(in, 0) == 0 && dup2(to, 1) == 1 && dup2(errors, 2) == 2 &&
	    asprintf(&path, "%s:%s", TOOLS_PATH, inherited ? inherited : "/usr/bin:/bin") > 0 &&
	    !setenv("PATH", path, 1))
		execl("/bin/sh", "sh", "-c", command, (char *)NULL);
	_exit(127);
}

struct job start(const char *command)
{
	struct job job = { .command = command,
			   .out = memfd_create("out", MFD_CLOEXEC),
			   .err = memfd_create("err", MFD_CLOEXEC) };
	int ends[2];

	require(job.out >= 0 && job.err >= 0);
	assert_return_code(pipe2(ends, O_CLOEXEC), 0);
	job.pid = fork();
	assert_return_code(job.pid, 0);
	if (!job.pid)
		become_shell(command, ends[0], job.out, job.err);
	close(ends[0]);
	job.input = ends[1];
	return job;
}

struct job start_on_terminal(const char *command)
{
	struct job job = { .command = command,
			   .input = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC),
			   .out = -1,
			   .err = -1 };
	int terminal;

	assert_return_code(unlockpt(job.input), 0);
	terminal = open(ptsname(job.input), O_RDWR | O_NOCTTY | O_CLOEXEC);
	require(terminal >= 0);
	job.pid = fork();
	assert_return_code(job.pid, 0);
	if (!job.pid) {
		if (setsid() < 0 || ioctl(terminal, TIOCSCTTY, 0))
			_exit(127);
		become_shell(command, terminal, terminal, terminal);
	}
	close(terminal);
	return job;
}

void feed(const struct job *job, const char *text)
{
	assert_int_equal(write(job->input, text, strlen(text)), strlen(text));
}

void await_drained(const struct job *job)
{
	int unread = 1;

	for (int i = 0; unread && i < TIMEOUT_SECONDS * 1000; i++) {
		usleep(1000);
		assert_return_code(ioctl(job->input, FIONREAD, &unread), 0);
	}
	assert_int_equal(unread, 0);
}

static void collect(int fd, char *text)
{
	size_t len = 0;
	ssize_t got;

	lseek(fd, 0, SEEK_SET);
	while ((got = read(fd, text + len, OUTPUT_BYTES - 1 - len)) > 0)
		len += (size_t)got;
	text[len] = '\0';
}

void finish(struct job *job, int status)
{
	bool on_terminal = job->out < 0;
	int how;

	err[0] = '\0';
	if (on_terminal)
		collect(job->input, out);
	assert_int_equal(waitpid(job->pid, &how, 0), job->pid);
	if (!on_terminal) {
		collect(job->out, out);
		collect(job->err, err);
		close(job->out);
		close(job->err);
	}
	close(job->input);
	json_object_put(document);
	document = NULL;
	how = WIFEXITED(how) ? WEXITSTATUS(how) : KILLED_BY(WTERMSIG(how));
	if (how != status)
		fail_msg("%s\nended with %d, not %d:\n%s%s", job->command, how, status, err, out);
}

void run(int status, const char *format, ...)
{
	char command[PATH_MAX];
	struct job job;
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	job = start(command);
	close(job.input);
	job.input = -1;
	finish(&job, status);
}

void refused(int status, const char *words, const char *command)
{
	run(status, "%s", command);
	assert_has(err, words);
	assert_string_equal(out, "");
	if (count_of(err, "\n") != 1 || strstr(err, "PMRAID_") || strstr(err, "_bytes"))
		fail_msg("%s\ndid not give one line in the tool's own terms:\n%s", command, err);
}

void assert_has(const char *text, const char *words)
{
	if (!strstr(text, words))
		fail_msg("no \"%s\" in:\n%s", words, text);
}

unsigned count_of(const char *text, const char *words)
{
	unsigned count = 0;

	for (; (text = strstr(text, words)); text++)
		count++;
	return count;
}

/*
 * Returns `out`, which must be UTF-8, with \u escapes for all that is not ASCII. The strict parser
 * of json-c 0.18 mistakes the bytes of such characters for control characters.
 */
static const char *escaped_output(void)
{
	static uint16_t units[OUTPUT_BYTES];
	static char escaped[3 * OUTPUT_BYTES];
	iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
	char *from = out, *to = (char *)units, *end = escaped;
	size_t left = strlen(out), room = sizeof(units);

	if (iconv(converter, &from, &left, &to, &room))
		fail_msg("this is not UTF-8:\n%s", out);
	iconv_close(converter);
	*end = '\0';
	for (size_t i = 0; i < (sizeof(units) - room) / sizeof(*units); i++)
		end += sprintf(end, le16toh(units[i]) < 0x80 ? "%c" : "\\u%04x", le16toh(units[i]));
	return escaped;
}

struct json_object *json_at(const char *pointer)
{
	struct json_object *value = NULL;

	if (!document) {
		struct json_tokener *tokener = json_tokener_new();
		const char *text = escaped_output();

		json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
		document = json_tokener_parse_ex(tokener, text, (int)strlen(text));
		json_tokener_free(tokener);
	}
	if (!document || json_pointer_get(document, pointer, &value))
		fail_msg("no JSON value %s in:\n%s", pointer, out);
	return value;
}

const char *json_text(const char *pointer)
{
	assert_int_equal(json_object_get_type(json_at(pointer)), json_type_string);
	return json_object_get_string(json_at(pointer));
}

int64_t json_number(const char *pointer)
{
	assert_int_equal(json_object_get_type(json_at(pointer)), json_type_int);
	return json_object_get_int64(json_at(pointer));
}

int64_t make_volume(void)
{
	run(0, "pmraid create --json --level 5 --size 32M v/a v/b v/c");
	return json_number("/size_bytes");
}

void make_random_file(const char *path, int64_t bytes)
{
	unsigned short seed[3] = { (unsigned short)bytes, (unsigned short)path[0], 1 };
	FILE *file = fopen(path, "wbe");

	require(file);
	for (; bytes > 0; bytes -= 4) {
		uint32_t word = (uint32_t)jrand48(seed);

		fwrite_unlocked(&word, 1, bytes < 4 ? (size_t)bytes : 4, file);
	}
	assert_int_equal(fclose(file), 0);
}

static void take_fingerprint(void)
{
	run(0, "find v -type f -exec cksum {} + | sort");
}

void remember_files(void)
{
	take_fingerprint();
	free(fingerprint);
	fingerprint = strdup(out);
}

void assert_files_unchanged(void)
{
	take_fingerprint();
	assert_string_equal(out, fingerprint);
}
