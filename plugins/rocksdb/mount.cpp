/* SPDX-License-Identifier: BSD-3-Clause */
#include "mount.h"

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

Status open_new(const Request &request, const std::vector<const char *> &members, Mount *made)
{
	struct pmraid_open_opts opts = {};

	opts.sz = sizeof(opts);
	opts.flags = request.flags | (request.mode == Mode::write ? 0 : PMRAID_OPEN_READONLY);
	opts.timeout_ms = request.timeout_ms;
	const int result = pmraid_open(&made->vol, members.data(), members.size(), &opts);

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
		if (shared.owner == getpid() && !shared.mount.lent && shared.mount.store->retire())
			pmraid_close(std::exchange(shared.mount.vol, nullptr));
}

} // namespace

Status mount(const Request &request, std::shared_ptr<Mount> *result)
{
	std::unique_lock guard(registry().mutex);
	std::list<Shared> &volumes = registry().volumes;
	std::vector<const char *> members;
	auto shared = volumes.begin();

	members.reserve(request.members.size());
	for (const std::string &member : request.members)
		members.push_back(member.c_str());
	for (; shared != volumes.end(); ++shared) {
		if (shared->owner != getpid() || !shared->mount.vol)
			continue;
		const int match = pmraid_match(shared->mount.vol, members.data(), members.size());

		if (!match)
			break;
		if (match != -ENOENT)
			return refusal(match);
	}
	if (shared == volumes.end()) {
		std::list<Shared> made(1);
		Status status = open_new(request, members, &made.front().mount);

		if (!status.ok())
			return status;
		shared = made.begin();
		shared->mode = request.mode;
		shared->owner = getpid();
		volumes.splice(volumes.end(), made);
	} else if (request.mode == Mode::write && shared->mount.store->has_stopped()) {
		return { EBUSY, "a write of the file system's metadata has failed; release every "
				"FileSystem and Env of this process on the volume first" };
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
