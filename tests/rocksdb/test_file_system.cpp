/* SPDX-License-Identifier: BSD-3-Clause */
/* The adapter, beside RocksDB's own file system on a plain directory. */
#include <libpmraid-rocksdb.h>
#include <rocksdb/convenience.h>

#include <algorithm>
#include <ctime>

#include "store_test.h"

#define assert_rocks(call) assert_string_equal((call).ToString().c_str(), "OK")

namespace pmraid_rocksdb
{
namespace
{

using rocksdb::FileSystem;
using rocksdb::Slice;
using std::string;

std::shared_ptr<FileSystem> open_uri(struct fixture *fix, const char *query = "")
{
	std::shared_ptr<FileSystem> fs;

	fixture_close(fix);
	assert_rocks(NewFileSystem(string("pmraid://") + fix->dir.text + query, &fs));
	return fs;
}

string contents_of(FileSystem &fs, const string &path)
{
	string bytes;

	assert_rocks(rocksdb::ReadFileToString(&fs, path, &bytes));
	return bytes;
}

/* One random call. Returns its codes and all that it gave. */
string call(FileSystem &fs, const string &top, struct rng rng)
{
	const char *const names[] = { "/a", "/b", "/d", "/d/a", "/d/d", "/a/a" };
	const string path = top + names[rng_below(&rng, 6)],
		     other = top + names[rng_below(&rng, 6)];
	std::unique_ptr<rocksdb::FSWritableFile> writer;
	std::unique_ptr<rocksdb::FSRandomRWFile> editor;
	std::vector<string> children;
	rocksdb::IOStatus status;
	bool directory = false, same = false;
	const bool exists = fs.IsDirectory(path, {}, &directory, nullptr).ok();
	uint64_t number = 0;
	string bytes;
	const uint64_t choice = rng_below(&rng, directory ? 7 : 14);

	switch (choice) {
	case 0:
		status = fs.DeleteDir(path, {}, nullptr);
		break;
	case 1:
		status = fs.RenameFile(path, other, {}, nullptr);
		break;
	case 2:
		status = fs.CreateDir(path, {}, nullptr);
		break;
	case 3:
		status = fs.GetChildren(path, {}, &children, nullptr);
		break;
	case 4:
		status = fs.DeleteFile(path, {}, nullptr);
		break;
	case 5:
		status = fs.LinkFile(path, other, {}, nullptr);
		break;
	case 6:
		status = fs.AreFilesSame(path, other, {}, &same, nullptr);
		break;
	case 7:
		status = fs.FileExists(path, {}, nullptr);
		break;
	case 8:
		status = fs.NumFileLinks(path, {}, &number, nullptr);
		break;
	case 9:
		status = fs.GetFileSize(path, {}, &number, nullptr);
		break;
	case 10:
		status = fs.NewRandomRWFile(path, {}, &editor, nullptr);
		if (status.ok())
			status = editor->Write(rng_below(&rng, 2000), "edit", {}, nullptr);
		break;
	case 11:
		status = rocksdb::ReadFileToString(&fs, path, &bytes);
		break;
	default:
		status = fs.ReopenWritableFile(path, rocksdb::FileOptions(rocksdb::DBOptions()),
					       &writer, nullptr);
		if (status.ok())
			status = writer->Append(random_bytes(&rng, 300), {}, nullptr);
	}
	std::sort(children.begin(), children.end());
	for (const string &child : children)
		bytes += child;
	for (const uint64_t each : std::initializer_list<uint64_t>{
		     choice, exists, status.code(), status.subcode(), number, same })
		bytes.insert(0, std::to_string(each) + " ");
	return bytes;
}

void calls_give_what_the_posix_file_system_gives(void **state)
{
	struct fixture *const fix = start(state);
	const auto fs = open_uri(fix);
	const string top = path_join(fix->dir.text, "plain").text;

	assert_rocks(FileSystem::Default()->CreateDir(top, {}, nullptr));
	assert_rocks(fs->CreateDirIfMissing(top, {}, nullptr));
	for (unsigned i = test_rounds(5000); i; i--) {
		const struct rng rng = { rng_next(&fix->rng) };
		const string expected = call(*FileSystem::Default(), top, rng);
		const string got = call(*fs, top, rng);

		assert_string_equal(got.c_str(), expected.c_str());
		assert_true(got == expected);
	}
}

void a_batch_of_reads_fails_only_where_bytes_are_lost(void **state)
{
	struct fixture *const fix = start(state);
	const string bytes = random_bytes(&fix->rng, 40 * PAGE_BYTES - 100);
	const auto fs = open_uri(fix);
	std::unique_ptr<rocksdb::FSRandomAccessFile> file;
	std::vector<rocksdb::FSReadRequest> requests(42);
	string scratch(requests.size() * PAGE_BYTES, '\0');
	Slice unread;

	assert_rocks(rocksdb::WriteStringToFile(fs.get(), bytes, "/f"));
	assert_rocks(fs->NewRandomAccessFile("/f", {}, &file, nullptr));
	for (size_t i = 0; i < requests.size(); i++)
		requests[i] = { i * PAGE_BYTES, PAGE_BYTES, &scratch[i * PAGE_BYTES], {}, {} };
	sigbus_use_library();
	poison_file(fix->members[0],
		    member_info(GetVolume(*fs), 0).data_offset + RESERVE_END + 3 * PAGE_BYTES);
	assert_rocks(file->MultiRead(requests.data(), requests.size(), {}, nullptr));
	for (size_t i = 0; i < requests.size(); i++) {
		const size_t at = std::min(i * PAGE_BYTES, bytes.size());

		assert_true(i == 3 ? requests[i].status.IsIOError() : requests[i].status.ok());
		assert_true(requests[i].result == (i == 3 ? "" : bytes.substr(at, PAGE_BYTES)));
	}
	assert_true(file->Read(0, 1, {}, &unread, nullptr, nullptr).IsNotSupported());
}

void the_info_log_outlives_a_full_volume(void **state)
{
	const auto fs = open_uri(start(state));
	std::unique_ptr<rocksdb::FSWritableFile> ballast;
	std::shared_ptr<rocksdb::Logger> log;
	uint64_t room = 0;

	assert_rocks(fs->NewLogger("/LOG", {}, &log, nullptr));
	assert_rocks(fs->NewWritableFile("/ballast", {}, &ballast, nullptr));
	assert_rocks(fs->GetFreeSpace("/", {}, &room, nullptr));
	assert_rocks(ballast->Truncate(room, {}, nullptr));
	const rocksdb::IOStatus full = ballast->Append("x", {}, nullptr);

	assert_true(full.IsNoSpace() && full.GetRetryable());
	rocksdb::Info(log, "dropped");
	assert_rocks(ballast->Truncate(0, {}, nullptr));
	rocksdb::Info(log, "kept %d", 7);
	assert_rocks(log->Close());
	const string text = contents_of(*fs, "/LOG");

	assert_int_equal(log->GetLogFileSize(), text.size());
	assert_int_equal(text.find('\n'), text.size() - 1);
	assert_non_null(strstr(text.c_str(), " kept 7\n"));
}

void assert_only_for_reading(const rocksdb::IOStatus &status)
{
	assert_non_null(strstr(status.ToString().c_str(), "only for reading"));
}

void a_reader_beside_a_writer_changes_nothing(void **state)
{
	struct fixture *const fix = start(state);
	const auto writer = open_uri(fix), reader = open_uri(fix, "?readonly=1");
	std::unique_ptr<rocksdb::FSWritableFile> file;
	std::unique_ptr<rocksdb::FSRandomRWFile> editor;
	std::shared_ptr<rocksdb::Logger> log;
	rocksdb::FileLock *lock;

	assert_rocks(writer->CreateDir("/d", {}, nullptr));
	assert_rocks(rocksdb::WriteStringToFile(writer.get(), "bytes", "/f"));
	assert_only_for_reading(reader->NewWritableFile("/f", {}, &file, nullptr));
	assert_only_for_reading(reader->ReopenWritableFile("/f", {}, &file, nullptr));
	assert_only_for_reading(reader->ReuseWritableFile("/g", "/f", {}, &file, nullptr));
	assert_only_for_reading(reader->NewRandomRWFile("/f", {}, &editor, nullptr));
	assert_only_for_reading(reader->NewLogger("/f", {}, &log, nullptr));
	assert_only_for_reading(reader->Truncate("/f", 0, {}, nullptr));
	assert_only_for_reading(reader->DeleteFile("/f", {}, nullptr));
	assert_only_for_reading(reader->RenameFile("/f", "/g", {}, nullptr));
	assert_only_for_reading(reader->LinkFile("/f", "/g", {}, nullptr));
	assert_only_for_reading(reader->LockFile("/g", {}, &lock, nullptr));
	assert_only_for_reading(reader->CreateDir("/g", {}, nullptr));
	assert_only_for_reading(reader->CreateDirIfMissing("/g", {}, nullptr));
	assert_only_for_reading(reader->DeleteDir("/d", {}, nullptr));
	assert_true(contents_of(*reader, "/f") == "bytes");
	assert_ptr_equal(GetVolume(*reader), GetVolume(*writer));
	assert_null(GetVolume(*FileSystem::Default()));
}

void a_handle_keeps_its_volume_open(void **state)
{
	struct fixture *const fix = start(state);
	const auto before = static_cast<uint64_t>(time(nullptr));
	std::unique_ptr<rocksdb::FSWritableFile> file;
	uint64_t modified = 0;

	assert_rocks(rocksdb::WriteStringToFile(open_uri(fix).get(), "old records", "/old"));
	assert_rocks(open_uri(fix)->ReuseWritableFile("/new", "/old", {}, &file, nullptr));
	assert_rocks(file->Append("new", {}, nullptr));
	assert_refused(fixture_try_open(fix, 0), EBUSY);
	assert_rocks(file->Close({}, nullptr));
	assert_true(file->Append("late", {}, nullptr).IsIOError());
	assert_int_equal(file->GetFileSize({}, nullptr), 3);
	fixture_open(fix, 0);
	const auto fs = open_uri(fix);

	assert_true(contents_of(*fs, "/new") == "new");
	assert_true(fs->FileExists("/old", {}, nullptr).IsNotFound());
	assert_rocks(fs->GetFileModificationTime("/new", {}, &modified, nullptr));
	assert_in_range(modified, before, time(nullptr));
}

/* Leaves a file system undestroyed, where a leak checker finds it. */
template <bool lend> int write_and_exit(void *fix)
{
	static std::shared_ptr<FileSystem> *volatile fs;

	fs = new auto(open_uri(static_cast<struct fixture *>(fix)));
	assert_rocks(rocksdb::WriteStringToFile(fs->get(), lend ? "lent" : "idle", "/f"));
	if (lend)
		assert_non_null(GetVolume(**fs));
	exit(0);
}

/* A thread may use a handle from GetVolume() until the process is gone. */
void an_exit_closes_the_volume_unless_its_handle_was_given_out(void **state)
{
	struct fixture *const fix = start(state);

	fixture_close(fix);
	assert_int_equal(child_run(write_and_exit<false>, fix), 0);
	assert_true(contents_of(*open_uri(fix, "?readonly=1"), "/f") == "idle");
	assert_int_equal(child_run(write_and_exit<true>, fix), 0);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_READONLY), EUCLEAN);
	assert_true(contents_of(*open_uri(fix), "/f") == "lent");
}

void a_store_that_has_stopped_is_not_shared_with_a_new_writer(void **state)
{
	struct fixture *const fix = start(state, shape_of(PMRAID_LEVEL_LINEAR, 2));
	const string uri = string("pmraid://") + fix->dir.text;
	auto fs = open_uri(fix);

	assert_rocks(rocksdb::WriteStringToFile(fs.get(), "bytes", "/f"));
	const struct path whole = fixture_copy_member(fix, 0, "whole");

	sigbus_use_library();
	file_resize(fix->members[0], 0);
	assert_true(fs->CreateDir("/d", {}, nullptr).IsIOError());
	file_copy(whole.text, fix->members[0]);
	assert_sys(remove(whole.text));
	assert_says({ EBUSY, NewFileSystem(uri, &fs).ToString() }, "release every FileSystem");
	assert_ptr_equal(GetVolume(*open_uri(fix, "?readonly=1")), GetVolume(*fs));

	fs.reset();
	assert_rocks(NewFileSystem(uri, &fs));
	assert_rocks(fs->CreateDirIfMissing("/d", {}, nullptr));
	assert_true(contents_of(*fs, "/f") == "bytes");
}

void the_uri_names_an_env_too(void **state)
{
	struct fixture *const fix = start(state);
	const auto fs = open_uri(fix);
	const string uri = string("pmraid://") + fix->dir.text;
	std::shared_ptr<rocksdb::Env> guard;
	rocksdb::Env *env = rocksdb::Env::Default();

	assert_true(rocksdb::Env::CreateFromUri({}, uri + "/absent", "", &env, &guard)
			    .IsInvalidArgument());
	assert_rocks(rocksdb::Env::CreateFromUri({}, uri, "", &env, &guard));
	assert_ptr_equal(GetVolume(*env->GetFileSystem()), GetVolume(*fs));
}

} // namespace
} // namespace pmraid_rocksdb

int main()
{
	using namespace pmraid_rocksdb;
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(calls_give_what_the_posix_file_system_gives),
		FIXTURE_TEST(a_batch_of_reads_fails_only_where_bytes_are_lost),
		FIXTURE_TEST(the_info_log_outlives_a_full_volume),
		FIXTURE_TEST(a_reader_beside_a_writer_changes_nothing),
		FIXTURE_TEST(the_uri_names_an_env_too),
		FIXTURE_TEST(a_handle_keeps_its_volume_open),
		FIXTURE_TEST(an_exit_closes_the_volume_unless_its_handle_was_given_out),
		FIXTURE_TEST(a_store_that_has_stopped_is_not_shared_with_a_new_writer),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
