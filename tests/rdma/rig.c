/* SPDX-License-Identifier: BSD-3-Clause */
#include "rig.h"

#include <isa-l/crc64.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

int rig_setup(void **state)
{
	struct rig *rig = must_alloc(sizeof(*rig));

	far_setup(state);
	rig->far = *state;
	rig->fix = rig->far->fix;
	rig->second = *rig->far;
	rig->second.file = path_join(rig->fix->dir.text, "second");
	rig->second.listen = format_text("second-%s", rig->far->listen.text);
	rig->second.uri = far_uri(&rig->second, "near");
	file_resize(rig->second.file.text, MEMBER_BYTES);
	pthread_mutex_init(&rig->log_mutex, NULL);
	*state = rig;
	return 0;
}

int rig_teardown(void **state)
{
	struct rig *rig = *state;
	int rc;

	socket_fabric.cut_off = false;
	socket_fabric.before_post = NULL;
	socket_fabric.expose_error = 0;
	load_halt(&rig->load);
	rc = pmraid_close(rig->fix->vol);
	rig->fix->vol = NULL;
	rig_stop_serving(rig);
	far_kill(&rig->second);
	rc |= far_teardown((void **)&rig->far);
	free(rig);
	return rc;
}

bool rig_is_appliance(const struct rig *rig)
{
	return !strcmp(rig->far->method, "appliance");
}

static void keep_line(void *arg, const char *message)
{
	struct rig *rig = arg;
	size_t len;

	pthread_mutex_lock(&rig->log_mutex);
	len = strlen(rig->log);
	(void)snprintf(rig->log + len, sizeof(rig->log) - len, "%s\n", message);
	pthread_mutex_unlock(&rig->log_mutex);
}

unsigned rig_logged(struct rig *rig, const char *words)
{
	unsigned count = 0;

	pthread_mutex_lock(&rig->log_mutex);
	for (const char *at = rig->log; (at = strstr(at, words)); at++)
		count++;
	pthread_mutex_unlock(&rig->log_mutex);
	return count;
}

static void *serve(void *arg)
{
	struct rig *rig = arg;

	return pmraid_target_serve(rig->target, rig->stop_fd) ? rig : NULL;
}

int rig_try_serve(struct rig *rig)
{
	const struct far *far = rig->far;
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .flags = far->target_flags,
						 .listen = far->listen.text,
						 .key_file = far->key_file.text,
						 .log = keep_line,
						 .log_arg = rig };
	int rc = pmraid_target_open(&rig->target, far->file.text, &opts);

	if (rc)
		return rc;
	rig->stop_fd = assert_sys(eventfd(0, EFD_CLOEXEC));
	assert_int_equal(pthread_create(&rig->thread, NULL, serve, rig), 0);
	return 0;
}

void rig_serve(struct rig *rig)
{
	assert_ok(rig_try_serve(rig));
}

void rig_stop_serving(struct rig *rig)
{
	void *failed;

	if (!rig->target)
		return;
	assert_sys(eventfd_write(rig->stop_fd, 1));
	pthread_join(rig->thread, &failed);
	close(rig->stop_fd);
	pmraid_target_close(rig->target);
	rig->target = NULL;
	assert_null(failed);
}

int rig_try_create(struct rig *rig, enum pmraid_level level, const char *layout, uint64_t flags)
{
	struct fixture *fix = rig->fix;
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = flags,
						 .level = level,
						 .member_bytes = MEMBER_BYTES,
						 .timeout_ms = rig->far->timeout_ms };
	int rc;

	fix->shape = (struct shape){ level, (unsigned)strlen(layout),
				     .checksums = flags & PMRAID_CREATE_CHECKSUMS };
	for (unsigned slot = 0; layout[slot]; slot++)
		if (layout[slot] != 'L')
			fix->members[slot] =
				(layout[slot] == 'R' ? rig->far : &rig->second)->uri.text;
	rc = pmraid_create(&fix->vol, fix->members, fix->shape.members, &opts);
	if (rc || flags & PMRAID_CREATE_DRY_RUN)
		return rc;
	if (fix->model)
		munmap(fix->model, fix->size);
	fix->size = pmraid_size(fix->vol);
	fix->model =
		mmap(NULL, fix->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(fix->model, MAP_FAILED);
	return 0;
}

void rig_create(struct rig *rig, uint64_t flags)
{
	if (!rig->target && !rig->far->target)
		far_start(rig->far);
	assert_ok(rig_try_create(rig, PMRAID_LEVEL_1, "LR", flags));
}

int rig_try_open(struct rig *rig, uint64_t slots, uint64_t flags)
{
	struct fixture *fix = rig->fix;
	const struct pmraid_open_opts opts = { .sz = sizeof(opts),
					       .flags = flags,
					       .timeout_ms = rig->far->timeout_ms };
	const char *members[PMRAID_MAX_MEMBERS];
	size_t count = 0;

	fixture_close(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		if (slots & SLOT(slot))
			members[count++] = fix->members[slot];
	return pmraid_open(&fix->vol, members, count, &opts);
}

void rig_reopen_impatient(struct rig *rig)
{
	fixture_close(rig->fix);
	rig->far->timeout_ms = SHORT_TIMEOUT_MS;
	for (unsigned tries = 0; rig_try_open(rig, UINT64_MAX, 0); tries++)
		if (tries == 20)
			fail_test("%s", pmraid_errormsg());
	rig->far->timeout_ms = PATIENCE_MS;
}

int open_far(struct pmraid **vol, const char *uri, uint64_t flags)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts),
					       .flags = flags | PMRAID_OPEN_DEGRADED,
					       .timeout_ms = PATIENCE_MS };

	return pmraid_open(vol, &uri, 1, &opts);
}

int take_over(const char *member)
{
	const struct pmraid_takeover_opts opts = { .sz = sizeof(opts), .timeout_ms = PATIENCE_MS };

	return pmraid_takeover(member, &opts);
}

void await_failure(struct rig *rig, const char *cause)
{
	const char *message = far_await(rig->fix->vol, PMRAID_EVENT_MEMBER_FAILED)->message;

	if (!strstr(message, cause))
		fail_test("'%s' lacks '%s'", message, cause);
}

static struct pmraid_progress rig_progress(struct rig *rig)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	assert_ok(pmraid_get_progress(rig->fix->vol, &progress));
	return progress;
}

uint64_t rig_scrub(struct rig *rig)
{
	assert_ok(pmraid_scrub(rig->fix->vol, PMRAID_SCRUB_REPAIR));
	assert_ok(pmraid_wait(rig->fix->vol, -1));
	return rig_progress(rig).repaired_bytes;
}

uint64_t await_mirror(struct rig *rig)
{
	far_assert_mirrored(rig->far);
	return rig_progress(rig).copied_bytes;
}

uint64_t file_digest(const char *path)
{
	static char piece[256 * KIB];
	uint64_t size = file_size(path), digest = size;

	for (uint64_t at = 0, len; at < size; at += len) {
		len = min64(size - at, sizeof(piece));
		file_read(path, piece, len, at);
		digest = crc64_ecma_refl(digest, (unsigned char *)piece, len);
	}
	return digest;
}
