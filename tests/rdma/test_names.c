/* SPDX-License-Identifier: BSD-3-Clause */
/* URIs, addresses and the options of a target, as people mistype them. */
#include <unistd.h>

#include "member/rdma/uri.h"
#include "rig.h"

static void a_uri_is_taken_apart(void **state)
{
	struct rdma_uri uri;

	(void)state;
	assert_ok(rdma_uri_parse("rdma://[fe80::1%eth0]:65535/"
				 "?initiator=a.B-c_9&&method=appliance&key-file=/a%20b%26c%23",
				 &uri));
	assert_string_equal(uri.address.host, "fe80::1%eth0");
	assert_string_equal(uri.address.port, "65535");
	assert_string_equal(uri.initiator, "a.B-c_9");
	assert_string_equal(uri.key_file, "/a b&c#");
	assert_true(uri.appliance);
	assert_ok(rdma_uri_parse("rdma://far.example:1?key-file=/k&initiator=x", &uri));
	assert_false(uri.appliance);
}

static void a_bad_uri_is_refused_with_its_fault(void **state)
{
	static const char *const cases[][2] = {
		{ "rdma://h:1", "names no key" },
		{ "rdma://h:1?method=appliance", "&key-file=" },
		{ "rdma://h:1?key-file", "no value" },
		{ "rdma://h:1?key-file=", "no value" },
		{ "rdma://h:1?key-file=k", "relative" },
		{ "rdma://h:1?key-file=~/k", "relative" },
		{ "rdma://h:1?key-file=/k&key-file=/k", "twice" },
		{ "rdma://h:1?keyfile=/k", "unknown parameter 'keyfile'" },
		{ "rdma://h:1?key=SECRET", "unknown parameter 'key'" },
		{ "rdma://h:1?key-file=/k&amp;method=appliance", "unknown parameter" },
		{ "rdma://h:1?key-file=/k&method=Appliance", "no such method" },
		{ "rdma://h:1?key-file=/k&initiator=a%20b", "bad initiator" },
		{ "rdma://h:1?key-file=/k&initiator="
		  "0123456789012345678901234567890123456789012345678901234567890123",
		  "bad initiator" },
		{ "rdma://h:1?key-file=/k#x", "cut short" },
		{ "rdma://h:1?key-file=/k%00x", "cut short" },
		{ "rdma://h:1/dax0.0?key-file=/k", "has a path" },
		{ "rdma://h:1&key-file=/k", "has a path" },
		{ "rdma://?key-file=/k", "ADDRESS:PORT" },
		{ "rdma://h?key-file=/k", "ADDRESS:PORT" },
		{ "rdma://:1?key-file=/k", "ADDRESS:PORT" },
		{ "rdma:// h:1?key-file=/k", "ADDRESS:PORT" },
		{ "rdma://me@h:1?key-file=/k", "ADDRESS:PORT" },
		{ "rdma://2001:db8::1:1?key-file=/k", "ADDRESS:PORT" },
		{ "rdma://[2001:db8::1]?key-file=/k", "ADDRESS:PORT" },
		{ "rdma://[]:1?key-file=/k", "ADDRESS:PORT" },
		{ "rdma://h:?key-file=/k", "no such port" },
		{ "rdma://h:0?key-file=/k", "no such port" },
		{ "rdma://h:65536?key-file=/k", "no such port" },
		{ "rdma://h:4294967297?key-file=/k", "no such port" },
		{ "rdma://h:-1?key-file=/k", "no such port" },
		{ "rdma://h:7,471?key-file=/k", "no such port" },
		{ "rdma://h:1 ?key-file=/k", "no such port" },
	};
	static const char *const misspelt[] = { "RDMA://h:1?key-file=/k", "rdma:/h:1", "rdma:h:1" };
	struct rig *rig = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		rig->far->uri = format_text("%s", cases[i][0]);
		assert_refused(rig_try_create(rig, PMRAID_LEVEL_1, "LR", 0), EINVAL);
		assert_message_has(cases[i][1]);
		assert_null(strstr(pmraid_errormsg(), "SECRET"));
		assert_false(file_exists(rig->fix->paths[0].text));
	}
	for (size_t i = 0; i < COUNT_OF(misspelt); i++) {
		rig->far->uri = format_text("%s", misspelt[i]);
		assert_refused(rig_try_create(rig, PMRAID_LEVEL_1, "LR", 0), ENOTSUP);
		assert_message_has("rdma://");
	}
}

static void only_a_mirror_with_a_target_can_be_made(void **state)
{
	struct rig *rig = *state;

	assert_refused(rig_try_create(rig, PMRAID_LEVEL_1, "LR", 0), ENXIO);
	assert_message_has(rig->far->listen.text);
	rig_serve(rig);
	assert_refused(rig_try_create(rig, PMRAID_LEVEL_5, "LRL", 0), EINVAL);
	rig->second.uri = far_uri(rig->far, "alias");
	assert_refused(rig_try_create(rig, PMRAID_LEVEL_1, "LRS", 0), EBUSY);
	assert_false(file_exists(rig->fix->paths[0].text));
	rig_create(rig, 0);
	assert_refused(pmraid_spare_add(rig->fix->vol, rig->second.uri.text, 0), ENOTSUP);
}

static void a_target_refuses_what_it_cannot_serve(void **state)
{
	struct rig *rig = *state;
	struct far *far = rig->far;
	const struct far good = *far;

	far->listen = format_text("7471");
	assert_refused(rig_try_serve(rig), EINVAL);
	*far = good;
	far->target_flags = PMRAID_OPEN_READONLY;
	assert_refused(rig_try_serve(rig), EINVAL);
	*far = good;
	far->file = far->uri;
	assert_refused(rig_try_serve(rig), EINVAL);
	far->file = rig->fix->dir;
	assert_refused(rig_try_serve(rig), EINVAL);
	far->file = rig->fix->paths[0];
	assert_refused(rig_try_serve(rig), ENOENT);
	file_resize(far->file.text, MEMBER_BYTES - 4 * KIB);
	assert_refused(rig_try_serve(rig), EINVAL);
	assert_message_has("32 MiB");

	*far = good;
	far_start(far);
	assert_refused(rig_try_serve(rig), EBUSY);
	far->file = rig->second.file;
	assert_refused(rig_try_serve(rig), EADDRINUSE);
	assert_refused(pmraid_target_open(&rig->target, far->file.text, NULL), EINVAL);
	assert_refused(pmraid_target_serve(NULL, -1), EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_uri_is_taken_apart),
		RIG_TEST(a_bad_uri_is_refused_with_its_fault),
		RIG_TEST(only_a_mirror_with_a_target_can_be_made),
		RIG_TEST(a_target_refuses_what_it_cannot_serve),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
