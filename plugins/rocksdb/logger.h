/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * RocksDB's info log. Its own logger stops for good after one failed write, or aborts where RocksDB
 * has assertions. This one drops the lines that find the volume full, and goes on.
 */
#ifndef ROCKSDB_LOGGER_H
#define ROCKSDB_LOGGER_H

#include <sys/time.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <ctime>

#include "handles.h"

namespace pmraid_rocksdb
{

class InfoLog : public rocksdb::Logger
{
public:
	using Logger::Logv;

	explicit InfoLog(Opened what) : opened(std::move(what))
	{
	}

	~InfoLog() override
	{
		(void)opened.file->settle();
	}

	__attribute__((format(printf, 2, 0))) void Logv(const char *format, va_list args) override
	{
		std::string line = prefix();
		char *text;

		if (vasprintf(&text, format, args) < 0)
			return;
		line += text;
		free(text);
		if (line.back() != '\n')
			line += '\n';
		(void)opened.file->append(line);
	}

	size_t GetLogFileSize() const override
	{
		return opened.file->size();
	}

protected:
	rocksdb::Status CloseImpl() override
	{
		return convert(opened.file->settle(), opened.path);
	}

private:
	/* The time and the thread, as in RocksDB's own logs. */
	static std::string prefix()
	{
		struct timeval now = {};
		struct tm parts = {};
		char text[96];

		gettimeofday(&now, nullptr);
		localtime_r(&now.tv_sec, &parts);
		const size_t len = strftime(text, sizeof(text), "%Y/%m/%d-%H:%M:%S", &parts);

		snprintf(text + len, sizeof(text) - len, ".%06ld %d ", long{ now.tv_usec },
			 gettid());
		return text;
	}

	const Opened opened;
};

} // namespace pmraid_rocksdb

#endif
