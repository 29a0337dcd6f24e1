/* SPDX-License-Identifier: BSD-3-Clause */
#include "store_session.h"

#include <xxhash.h>

#include <set>
#include <sstream>

using pmraid_rocksdb::Attributes;
using pmraid_rocksdb::Open;
using pmraid_rocksdb::Status;
using pmraid_rocksdb::Usage;
using std::string;
using std::to_string;

namespace
{

/* Of each name, its kind and bytes, and which earlier name has the same file. */
uint64_t digest_of(const Tree &tree)
{
	std::map<const Node *, uint64_t> numbers;
	uint64_t digest = 0;

	for (const auto &[path, node] : tree) {
		const uint64_t number = numbers.emplace(node.get(), numbers.size()).first->second;

		digest = XXH3_64bits_withSeed(path.data(), path.size(), digest + number);
		digest = XXH3_64bits_withSeed(node->bytes.data(), node->bytes.size(),
					      digest + node->is_directory);
	}
	return digest;
}

} // namespace

Session::Session(struct boot *its_boot) : boot(its_boot)
{
}

Session::~Session()
{
	boot_brief(boot)->step = "the close";
	unmount();
}

bool Session::is_well() const
{
	return boot_is_well(boot);
}

uint64_t Session::below(uint64_t bound)
{
	return rng_below(&boot_brief(boot)->rng, bound);
}

string Session::noise(size_t len)
{
	string bytes(len, 0);

	rng_fill(&boot_brief(boot)->rng, bytes.data(), len);
	return bytes;
}

bool Session::begin(const string &step)
{
	static std::set<string> steps; /* they outlive the boot */

	boot_brief(boot)->step = steps.insert(step).first->c_str();
	return is_well();
}

bool Session::expect(const Status &status)
{
	if (!status.ok())
		boot_fail(boot, "the store gave %d, %s", status.error, status.message.c_str());
	return is_well();
}

void Session::acknowledge()
{
	boot_acknowledge(boot, digest_of(model));
}

void Session::mount()
{
	std::istringstream list(boot_brief(boot)->members);
	std::vector<string> names;
	std::vector<const char *> members;
	struct pmraid_open_opts opts = {};

	for (string name; std::getline(list, name, ',');)
		names.push_back(name);
	members.reserve(names.size());
	for (const string &name : names)
		members.push_back(name.c_str());
	opts.sz = sizeof(opts);
	opts.flags = boot_brief(boot)->degraded ? PMRAID_OPEN_DEGRADED : 0;
	if (expect(pmraid_rocksdb::io_status(
		    engine_open(&vol, members.data(), members.size(), &opts))))
		expect(pmraid_rocksdb::Store::open(vol, pmraid_rocksdb::Mode::write, &store));
}

void Session::unmount()
{
	store.reset();
	if (vol)
		expect(pmraid_rocksdb::io_status(engine_close(vol)));
	vol = nullptr;
}

void Session::start()
{
	acknowledge();
	if (begin("the format"))
		mount();
}

void Session::crash_from_here()
{
	boot_brief(boot)->crashes = true;
}

void Session::reopen()
{
	if (!begin("close and open"))
		return;
	unmount();
	mount();
}

void Session::grow()
{
	if (begin("grow the volume"))
		boot_grow(boot);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the story's directories */
void Session::read_directory(const string &path, std::map<uint64_t, std::shared_ptr<Node>> *seen)
{
	std::vector<Attributes> children;

	expect(store->list(path + "/", &children));
	for (const Attributes &child : children) {
		const string whole = path + "/" + child.name;
		std::shared_ptr<Node> &node = (*seen)[child.id];
		std::shared_ptr<pmraid_rocksdb::File> file;
		size_t len = child.size + 1;

		if (!node)
			node = std::make_shared<Node>(Node{ child.is_directory, "" });
		model[whole] = node;
		if (child.is_directory) {
			read_directory(whole, seen);
			continue;
		}
		node->bytes.resize(len);
		if (expect(store->open_file(whole, Open::existing, &file)) &&
		    expect(file->read(0, node->bytes.data(), &len)) && len != child.size)
			boot_fail(boot, "%s does not have the size that is listed", whole.c_str());
		node->bytes.resize(len);
	}
}

bool Session::recover()
{
	std::map<uint64_t, std::shared_ptr<Node>> seen;

	mount();
	if (is_well())
		read_directory("", &seen);
	if (is_well() && boot_found(boot, digest_of(model)))
		check_space();
	return is_well();
}

uint64_t Session::free_bytes()
{
	Usage usage = {};

	return is_well() && expect(store->usage(&usage)) ? usage.free_bytes : 0;
}

bool Session::has_write_log()
{
	struct pmraid_info info = {};

	info.sz = sizeof(info);
	return is_well() && expect(pmraid_rocksdb::io_status(pmraid_get_info(vol, &info))) &&
	       info.level != PMRAID_LEVEL_0;
}

void Session::check_space()
{
	using namespace pmraid_rocksdb;
	std::set<const Node *> counted;
	uint64_t in_files = 0;
	Usage usage = {};

	if (!is_well() || !expect(store->usage(&usage)))
		return;
	for (const auto &[path, node] : model)
		if (counted.insert(node.get()).second)
			in_files += round_up(node->bytes.size(), UNIT_BYTES);
	if (usage.size_bytes != pmraid_size(vol) / UNIT_BYTES * UNIT_BYTES ||
	    usage.free_bytes + usage.table_bytes + in_files != usage.size_bytes ||
	    (model.empty() && usage.table_bytes != RESERVE_END))
		boot_fail(boot, "%s",
			  ("space has leaked: of " + to_string(pmraid_size(vol)) + " bytes, " +
			   to_string(usage.free_bytes) + " are free, " + to_string(in_files) +
			   " in files and " + to_string(usage.table_bytes) + " in the table")
				  .c_str());
}

Handle Session::open(const string &path, Open how)
{
	Handle handle = { path, nullptr, nullptr };

	if (!begin("open " + path) || !expect(store->open_file(path, how, &handle.file)))
		return handle;
	if (how == Open::anew || !model.count(path)) {
		model[path] = std::make_shared<Node>(Node{ false, "" });
		acknowledge();
	}
	handle.node = model[path];
	return handle;
}

Handle Session::create(const string &path, size_t len)
{
	Handle handle = open(path, Open::anew);

	if (len)
		append(handle, len);
	return handle;
}

void Session::make_directory(const string &path)
{
	if (!begin("make " + path) || !expect(store->make_directory(path)))
		return;
	model[path] = std::make_shared<Node>(Node{ true, "" });
	acknowledge();
}

void Session::remove(const string &path)
{
	if (!begin("remove " + path) ||
	    !expect(model.at(path)->is_directory ? store->remove_directory(path)
						 : store->remove_file(path)))
		return;
	model.erase(path);
	acknowledge();
}

void Session::rename(const string &from, const string &to)
{
	Tree renamed;

	if (!begin("rename " + from + " to " + to) || !expect(store->rename(from, to)))
		return;
	/* As in POSIX, nothing happens between two names of one file. */
	if (model.count(to) && model[to] == model.at(from))
		return;
	model.erase(to);
	for (const auto &[path, node] : model) {
		const bool moves = path == from || path.rfind(from + "/", 0) == 0;

		renamed[moves ? to + path.substr(from.size()) : path] = node;
	}
	model = renamed;
	acknowledge();
}

void Session::link(const string &from, const string &to)
{
	if (!begin("link " + from + " to " + to) || !expect(store->link(from, to)))
		return;
	model[to] = model.at(from);
	acknowledge();
}

void Session::append(const Handle &handle, size_t len)
{
	const string bytes = noise(len);

	if (!begin("append to " + handle.path) || !expect(handle.file->append(bytes)))
		return;
	handle.node->bytes += bytes;
	acknowledge();
}

void Session::overfill(const Handle &handle, size_t len)
{
	if (begin("overfill " + handle.path) && handle.file->append(noise(len)).error != ENOSPC)
		boot_fail(boot, "an append that does not fit was not refused for that");
}

void Session::write(const Handle &handle, size_t offset, size_t len)
{
	const string bytes = noise(len);

	if (!begin("write to " + handle.path) || !expect(handle.file->write(offset, bytes)))
		return;
	string &held = handle.node->bytes;
	const size_t inside = held.size() - std::min(offset, held.size());

	/* The part that adds to the file goes first. */
	if (len > inside) {
		held.resize(offset + inside);
		held += bytes.substr(inside);
		boot_allow(boot, digest_of(model));
	}
	held.replace(offset, len, bytes);
	acknowledge();
}

void Session::truncate(const Handle &handle, size_t len)
{
	if (!begin("truncate " + handle.path) || !expect(handle.file->truncate(len)))
		return;
	handle.node->bytes.resize(len);
	acknowledge();
}

void Session::close(Handle *handle)
{
	if (begin("close " + handle->path))
		expect(handle->file->settle());
	*handle = {};
}
