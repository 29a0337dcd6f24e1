/* SPDX-License-Identifier: BSD-3-Clause */
#include "uri.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "cli/duration.h"

namespace pmraid_rocksdb
{
namespace
{

constexpr std::string_view SCHEME = "pmraid://";

std::vector<std::string> split(const std::string &text, char separator)
{
	std::vector<std::string> parts;

	for (size_t start = 0; start <= text.size();) {
		const size_t end = std::min(text.find(separator, start), text.size());

		parts.push_back(text.substr(start, end - start));
		start = end + 1;
	}
	return parts;
}

Status unescape(std::string *text)
{
	for (size_t at = text->find('%'); at != std::string::npos; at = text->find('%', at + 1)) {
		const char *const digits = text->data() + at + 1;
		unsigned char byte = 0;

		if (text->size() - at < 3 ||
		    std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2 || !byte)
			return { EINVAL, "'" + text->substr(at, 3) +
						 "' is not an escape; write a % as %25" };
		text->replace(at, 3, 1, static_cast<char>(byte));
	}
	return {};
}

/* A name that exists is taken whole, commas and all. */
Status parse_members(const std::string &text, std::vector<std::string> *members)
{
	std::string whole = text;
	Status status = unescape(&whole);

	if (!status.ok())
		return status;
	if (!access(whole.c_str(), F_OK)) {
		*members = { whole };
		return {};
	}
	*members = split(text, ',');
	for (std::string &member : *members)
		if (!unescape(&member).ok() || member.empty())
			return { EINVAL,
				 "a volume or member is missing; after pmraid:// give a "
				 "directory, name=NAME, uuid=UUID, or members with commas" };
	return {};
}

bool is_one_of(const std::string &value, std::initializer_list<const char *> words)
{
	return std::any_of(words.begin(), words.end(),
			   [&](const char *word) { return !strcasecmp(value.c_str(), word); });
}

Status parse_parameter(const std::string &key, const std::string &value, Request *request)
{
	const bool on = is_one_of(value, { "1", "true", "yes", "on" });

	if (key == "timeout") {
		if (duration_parse(value.c_str(), &request->timeout_ms))
			return {};
		return { EINVAL, "timeout=" + value + " " DURATION_REFUSAL };
	}
	if (key == "degraded")
		request->flags |= on ? PMRAID_OPEN_DEGRADED : 0;
	else if (key == "prefault")
		request->flags |= on ? PMRAID_OPEN_PREFAULT : 0;
	else if (key == "readonly")
		request->mode = std::max(request->mode, on ? Mode::read : Mode::write);
	else if (key == "salvage")
		request->mode = on ? Mode::salvage : request->mode;
	else
		return { EINVAL, "there is no parameter '" + key +
					 "'; there are degraded, prefault, readonly, salvage and "
					 "timeout. In a member's own URI, write ? as %3F" };
	if (!on && !is_one_of(value, { "0", "false", "no", "off" }))
		return { EINVAL, key + "=" + value + " is neither on nor off; give 1 or 0" };
	return {};
}

} // namespace

Status parse_uri(const std::string &uri, Request *request)
{
	const size_t query = std::min(uri.find('?'), uri.size());
	std::set<std::string> seen;

	if (uri.rfind(SCHEME, 0) != 0 || uri.find('\0') != std::string::npos)
		return { EINVAL, "it is not of the form pmraid://VOLUME" };
	Status status =
		parse_members(uri.substr(SCHEME.size(), query - SCHEME.size()), &request->members);

	if (!status.ok() || query + 1 >= uri.size())
		return status;
	for (const std::string &parameter : split(uri.substr(query + 1), '&')) {
		const size_t equals = std::min(parameter.find('='), parameter.size());
		const std::string key = parameter.substr(0, equals);

		if (!seen.insert(key).second)
			return { EINVAL, key + " is given twice; give it once" };
		status = parse_parameter(
			key, parameter.substr(std::min(equals + 1, parameter.size())), request);
		if (!status.ok())
			break;
	}
	return status;
}

} // namespace pmraid_rocksdb
