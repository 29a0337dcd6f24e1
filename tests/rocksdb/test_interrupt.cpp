/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies that are told to stop. Usage: test_rocksdb_interrupt PMRAID_ROCKSDB */
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "store_test.h"

namespace pmraid_rocksdb
{
namespace
{

using std::string;

const char *tool;

Tree populate(struct fixture *fix)
{
	const auto store = open_store(fix);

	assert_done(store->make_directory("/top"));
	assert_done(store->make_directory("/top/sub"));
	put_file(*store, "/top/long", random_bytes(&fix->rng, 3 * MIB));
	put_file(*store, "/top/sub/short", "short");
	return tree_of(*store);
}

string beside(const struct fixture *fix, const char *name)
{
	return path_join(fix->dir.text, name).text;
}

void assert_no_copy(const string &path)
{
	assert_false(file_exists(path.c_str()));
	assert_false(file_exists((path + ".partial").c_str()));
}

Proceed for_steps(unsigned steps)
{
	return [steps]() mutable { return steps-- ? Status{} : Status{ EINTR, "stopped" }; };
}

void a_copy_that_stops_at_any_step_leaves_nothing(void **state)
{
	struct fixture *const fix = start(state);
	const Tree truth = populate(fix);
	const auto store = open_store(fix);
	const uint64_t free_bytes = usage_of(*store).free_bytes;
	const string out = beside(fix, "out");
	const auto skipped = [](const Status &why) { assert_done(why); };
	unsigned steps;

	for (steps = 0; copy_out(*store, "/top", out, skipped, for_steps(steps)).error == EINTR;
	     steps++)
		assert_no_copy(out);
	assert_true(steps > truth.size());
	for (steps = 0; copy_in(*store, out, "/in", for_steps(steps)).error == EINTR; steps++) {
		assert_true(tree_of(*store) == truth);
		assert_int_equal(usage_of(*store).free_bytes, free_bytes);
	}
	assert_true(steps > truth.size());

	assert_gives(remove_tree(*store, "/top", for_steps(1)), EINTR);
	assert_int_equal(tree_of(*store).size(), 2 * truth.size() - 1);
	assert_done(remove_tree(*store, "/top"));
	assert_done(store->rename("/in", "/top"));
	assert_true(tree_of(*store) == truth);
}

struct Run {
	int signal;
	uint32_t event;
	string watched;
	std::vector<string> words;
	rlim_t most_file_bytes;
	int errors;
};

/* The kernel sends the signal from within the tool's own call that causes the event. */
int become_tool(void *arg)
{
	const Run &run = *static_cast<Run *>(arg);
	const struct rlimit limit = { run.most_file_bytes, run.most_file_bytes };
	const int watch = inotify_init();
	std::vector<const char *> argv = { tool };

	for (const string &word : run.words)
		argv.push_back(word.c_str());
	argv.push_back(nullptr);
	(void)signal(run.signal, SIG_DFL);
	assert_sys(inotify_add_watch(watch, run.watched.c_str(), run.event | IN_ONESHOT));
	assert_sys(fcntl(watch, F_SETOWN, getpid()));
	assert_sys(fcntl(watch, F_SETSIG, run.signal));
	assert_sys(fcntl(watch, F_SETFL, O_ASYNC));
	if (run.most_file_bytes)
		assert_sys(setrlimit(RLIMIT_FSIZE, &limit));
	assert_sys(dup2(run.errors, STDERR_FILENO));
	return execv(tool, const_cast<char *const *>(argv.data()));
}

/* A volume that needs recovery would refuse the open at the end. */
void assert_interrupted(struct fixture *fix, const Tree &truth, Run run)
{
	char said[1024] = "";
	int ends[2];

	fixture_close(fix);
	assert_sys(pipe2(ends, O_CLOEXEC));
	run.errors = ends[1];
	run.words.insert(run.words.begin() + 1, string("pmraid://") + fix->members[0]);
	assert_int_equal(child_run(become_tool, &run), -run.signal);
	close(ends[1]);
	assert_true(read(ends[0], said, sizeof(said) - 1) >= 0);
	close(ends[0]);
	assert_string_equal(said, "pmraid-rocksdb: interrupted\n");
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_true(tree_of(*open_store(fix, Mode::read)) == truth);
}

/* Neither large file fits where it goes, so a copy that went on would give another message. */
void the_tool_tidies_up_and_dies_of_the_signal(void **state)
{
	struct fixture *const fix = start(state);
	const Tree truth = populate(fix);
	const string dir = fix->dir.text, huge = beside(fix, "huge"), out = beside(fix, "out");

	file_resize(huge.c_str(), fix->size);
	for (const int number : { SIGINT, SIGTERM, SIGHUP }) {
		for (const Run &run : std::initializer_list<Run>{
			     { number, IN_ACCESS, huge, { "put", huge, "/in" }, 0, -1 },
			     { number, IN_MODIFY, dir, { "get", "/top/long", out }, 2 * MIB, -1 },
			     { number, IN_CREATE, dir, { "get", "/top", out }, 2 * MIB, -1 },
			     { number, IN_OPEN, fix->members[0], { "mkdir", "/new" }, 0, -1 },
		     }) {
			assert_interrupted(fix, truth, run);
			assert_no_copy(out);
		}
	}
}

} // namespace
} // namespace pmraid_rocksdb

int main(int argc, char *argv[])
{
	using namespace pmraid_rocksdb;
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_copy_that_stops_at_any_step_leaves_nothing),
		FIXTURE_TEST(the_tool_tidies_up_and_dies_of_the_signal),
	};

	if (argc != 2)
		return 2;
	tool = argv[1];
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
