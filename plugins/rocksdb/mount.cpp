/* SPDX-License-Identifier: BSD-3-Clause */
#include "mount.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <list>
#include <utility>

namespace pmraid_rocksdb
{
namespace
{

struct Shared {
	Mount mount;
	Mode mode;
	pid_t owner;
	size_t users;
};

struct Registry {
	std::mutex mutex;
	std::list<Shared> volumes;
};

/* It is never destroyed, since a program's static objects may hold file systems. */
Registry &registry()
{
	static auto *const only = new Registry;

	return *only;
}

int open_volume(const Request &request, uint64_t flags, struct pmraid **vol)
{
	struct pmraid_open_opts opts = {};
	std::vector<const char *> members;

	members.reserve(request.members.size());
	for (const std::string &member : request.members)
		members.push_back(member.c_str());
	opts.sz = sizeof(opts);
	opts.flags = flags;
	opts.timeout_ms = request.timeout_ms;
	return pmraid_open(vol, members.data(), members.size(), &opts);
}

/* The library's message, with the URI's word for a flag that it names. */
Status refusal(int result)
{
	static const char flag[] = "PMRAID_OPEN_DEGRADED";
	std::string message = pmraid_errormsg();
	const size_t named = message.find(flag);

	if (named != std::string::npos)
		message.replace(named, strlen(flag), "degraded=1");
	return { result == -ENOSPC ? ENOSPC : EIO, message };
}

/* A copy of a volume has its UUID, so it takes a member in common to be the same one. */
bool share_a_member(struct pmraid *one, struct pmraid *other)
{
	struct pmraid_member_info a = {}, b = {};
	struct stat first, second;

	a.sz = b.sz = sizeof(a);
	for (unsigned slot = 0;
	     !pmraid_member_get_info(one, slot, &a) && !pmraid_member_get_info(other, slot, &b);
	     slot++)
		if (a.path[0] && !strcmp(a.uuid, b.uuid) &&
		    (!strcmp(a.path, b.path) ||
		     (!stat(a.path, &first) && !stat(b.path, &second) &&
		      first.st_dev == second.st_dev && first.st_ino == second.st_ino)))
			return true;
	return false;
}

std::list<Shared>::iterator find_open(const Request &request)
{
	std::list<Shared> &volumes = registry().volumes;
	auto shared = volumes.begin();
	struct pmraid *named;

	if (volumes.empty() || open_volume(request, PMRAID_OPEN_INSPECT, &named))
		return volumes.end();
	while (shared != volumes.end() &&
	       (shared->owner != getpid() || !share_a_member(named, shared->mount.vol)))
		++shared;
	pmraid_close(named);
	return shared;
}

Status open_new(const Request &request, Mount *made)
{
	const uint64_t flags = request.mode == Mode::write ? 0 : PMRAID_OPEN_READONLY;
	const int result = open_volume(request, request.flags | flags, &made->vol);

	if (result)
		return refusal(result);
	Status status = Store::open(made->vol, request.mode, &made->store);

	if (!status.ok())
		pmraid_close(made->vol);
	return status;
}

/* A close that fails loses nothing: it leaves the volume to the next open's recovery. */
void leave(std::list<Shared>::iterator shared)
{
	const std::lock_guard guard(registry().mutex);

	if (--shared->users)
		return;
	shared->mount.store.reset();
	pmraid_close(shared->mount.vol);
	registry().volumes.erase(shared);
}

/*
 * Many programs never destroy their Env. A volume with a file still open may yet be used, by a
 * thread or a later destructor, so that one is left as a kill would leave it.
 */
__attribute__((destructor)) void close_idle_volumes()
{
	const std::unique_lock guard(registry().mutex, std::try_to_lock);

	if (!guard.owns_lock())
		return;
	for (Shared &shared : registry().volumes)
		if (shared.owner == getpid() && shared.mount.store->retire())
			pmraid_close(std::exchange(shared.mount.vol, nullptr));
}

} // namespace

Status mount(const Request &request, std::shared_ptr<Mount> *result)
{
	std::unique_lock guard(registry().mutex);
	std::list<Shared> &volumes = registry().volumes;
	auto shared = find_open(request);

	if (shared == volumes.end()) {
		Mount made;
		Status status = open_new(request, &made);

		if (!status.ok())
			return status;
		shared = volumes.insert(shared, { std::move(made), request.mode, getpid(), 0 });
	} else if (shared->mode > request.mode) {
		return { EBUSY, std::string("this process has the volume open with ") +
					(shared->mode == Mode::read ? "readonly=1" : "salvage=1") +
					"; release that file system first" };
	}
	shared->users++;
	guard.unlock();
	result->reset(&shared->mount, [shared](Mount *) { leave(shared); });
	return {};
}

} // namespace pmraid_rocksdb
