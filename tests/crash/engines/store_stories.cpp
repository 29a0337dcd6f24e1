/* SPDX-License-Identifier: BSD-3-Clause */
/* What the RocksDB file system's store does while it is crashed, and after it has recovered. */
#include <vector>

#include "rocksdb_boots.h"
#include "store_session.h"

using pmraid_rocksdb::Open;
using std::string;
using std::to_string;

namespace
{

void make_file(Session &s, const string &path, size_t len)
{
	Handle file = s.create(path, len);

	s.close(&file);
}

/* A file with such a name takes five of the table's slots. */
string long_name(unsigned i)
{
	return "/" + string(250, char('a' + i));
}

/* So that the space that is given out next has a deleted file's bytes in it. */
void soil(Session &s)
{
	make_file(s, "/deleted", 300000);
	s.remove("/deleted");
}

/* From an empty volume. Most appends share a word, a sector or a page with bytes that must stay. */
void appends(Session &s)
{
	s.crash_from_here();
	s.start();
	Handle log = s.create("/log");

	for (const size_t len : { 1UL, 6UL, 100UL, 405UL, 513UL, 3071UL, 4096UL, 9001UL, 70000UL })
		s.append(log, len);
	s.close(&log);
	s.reopen();
	log = s.open("/log", Open::existing);
	s.append(log, 33);
	s.close(&log);
}

void names(Session &s)
{
	const string longer(200, 'n');

	s.start();
	make_file(s, "/CURRENT", 16);
	make_file(s, "/table", 5000);
	s.crash_from_here();
	make_file(s, "/next", 20);
	s.rename("/next", "/CURRENT");
	s.make_directory("/staging");
	s.link("/table", "/staging/table");
	s.rename("/CURRENT", "/staging/" + longer);
	s.rename("/staging", "/checkpoint");
	s.remove("/table");
	s.make_directory("/empty");
	s.rename("/checkpoint", "/empty");
	s.rename("/empty/" + longer, "/short");
	s.link("/short", "/" + longer);
	s.rename("/empty/table", "/" + longer);
	make_file(s, "/short", 7);
	s.remove("/empty");
}

void truncations(Session &s)
{
	s.start();
	soil(s);
	Handle file = s.create("/file", 20000);

	s.crash_from_here();
	s.truncate(file, 5003);
	make_file(s, "/in its space", 9000);
	s.truncate(file, 12000);
	s.write(file, 30001, 103);
	/* Without a log, bytes that a killed process overwrote may yet go back. */
	if (s.has_write_log()) {
		s.write(file, 4096, 8);
		s.write(file, 30096, 600);
	}
	s.truncate(file, 0);
	s.append(file, 700);
	/* A file that is open keeps its space when it loses its name. */
	s.remove("/file");
	s.append(file, 3000);
	make_file(s, "/file", 3000);
	s.close(&file);
	make_file(s, "/after it", 6000);
}

/* A file in the gaps between others has more extents than one record holds. */
void fragments(Session &s)
{
	s.start();
	for (unsigned i = 0; i < 24; i++)
		make_file(s, "/" + to_string(i), 1024);
	make_file(s, "/the rest", s.free_bytes());
	for (unsigned i = 0; i < 24; i += 2)
		s.remove("/" + to_string(i));
	s.crash_from_here();
	Handle file = s.create("/scattered", 9500);

	s.truncate(file, 3000);
	make_file(s, "/other", 2000);
	s.append(file, 4000);
	s.close(&file);
	s.remove("/scattered");
}

/* The table gains blocks where a file was, and loses the first, the middle and the last of them. */
void table_blocks(Session &s)
{
	s.start();
	soil(s);
	for (unsigned i = 0; i < 5; i++)
		make_file(s, long_name(i), 0);
	s.crash_from_here();
	for (unsigned i = 5; i < 20; i++)
		make_file(s, long_name(i), 0);
	for (unsigned i = 6; i < 13; i++)
		s.remove(long_name(i));
	make_file(s, "/where a block was", 9000);
	for (unsigned i = 19; i >= 13; i--)
		s.remove(long_name(i));
}

void growth(Session &s)
{
	s.start();
	make_file(s, "/old", 50000);
	Handle log = s.create("/log", s.free_bytes() - 100);

	s.crash_from_here();
	s.overfill(log, 5000);
	/* The table's next block is from its reserve. */
	for (unsigned i = 0; i < 6; i++)
		make_file(s, long_name(i), 0);
	s.remove(long_name(5));
	s.remove("/old");
	s.append(log, 50000);
	s.overfill(log, 5000);
	s.grow();
	s.append(log, 5000);
	s.close(&log);
	make_file(s, "/new", 20000);
}

void any_step(Session &s, std::vector<Handle> *open)
{
	const auto any_name = [&] {
		const uint64_t i = s.below(12);

		return (i % 3 ? "/" : "/d/") + string(1 + 23 * i, char('a' + i));
	};
	const string name = any_name(), other = any_name();
	const bool exists = s.tree().count(name);
	const size_t len = 1 + s.below(s.below(4) ? 600 : 20000);
	Handle &handle = (*open)[s.below(open->size())];
	const uint64_t choice = s.below(10);

	if (!handle.file)
		handle = s.open(name, s.below(3) ? Open::or_create : Open::anew);
	else if (choice == 0)
		s.close(&handle);
	else if (choice == 1)
		s.truncate(handle, s.below(handle.node->bytes.size() + len));
	else if (choice == 2 && exists)
		s.remove(name);
	else if (choice == 3 && exists)
		s.rename(name, other);
	else if (choice == 4 && exists && !s.tree().count(other))
		s.link(name, other);
	else
		s.append(handle, len);
}

void mix(Session &s)
{
	std::vector<Handle> open(3);

	s.start();
	soil(s);
	s.make_directory("/d");
	for (unsigned step = 0; step < 150 && s.is_well(); step++) {
		if (step == 110)
			s.crash_from_here();
		any_step(s, &open);
	}
	for (Handle &handle : open)
		if (handle.file)
			s.close(&handle);
}

const std::map<string, void (*)(Session &)> &stories()
{
	static const std::map<string, void (*)(Session &)> all = {
		{ "appends", appends },
		{ "names", names },
		{ "truncations", truncations },
		{ "fragments", fragments },
		{ "table", table_blocks },
		{ "growth", growth },
		{ "mix", mix },
	};

	return all;
}

/* Takes the space that was freed last, where a change that came back would do harm. */
void go_on(Session &s)
{
	const Tree found = s.tree();

	if (s.free_bytes() > 20000) {
		make_file(s, "/later", 6000);
		for (const auto &[path, node] : found) {
			if (node->is_directory)
				continue;
			Handle file = s.open(path, Open::existing);

			s.append(file, 600);
			s.close(&file);
			break;
		}
	}
	s.check_space();
}

/* An empty file system has all its space again, and can use it. */
void clear(Session &s)
{
	while (s.is_well() && !s.tree().empty())
		s.remove(string(s.tree().rbegin()->first));
	s.check_space();
	make_file(s, "/first", 100);
}

} // namespace

void store_story(struct boot *boot)
{
	Session session(boot);

	stories().at(static_cast<const char *>(boot_brief(boot)->script))(session);
	session.check_space();
}

void store_recover(struct boot *boot)
{
	struct brief *const brief = boot_brief(boot);
	Session session(boot);

	if (!session.recover())
		return;
	if (brief->goes_on)
		go_on(session);
	else if (!session.below(4))
		clear(session);
}
