/* SPDX-License-Identifier: BSD-3-Clause */
#include "habits.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "command.h"
#include "message.h"
#include "newfile.h"
#include "paste.h"

#define MOST_LETTERS 4 /* in a run of short options, such as -Dsv */

/* Of the words of one command line, the first of the highest rank is answered. */
enum rank {
	RANK_OURS, /* the long form is an option here too, so only the letter is a habit */
	RANK_SETTING,
	RANK_MODE, /* it leaves the action to another word */
	RANK_ACTION,
	RANK_SEARCH /* --scan, beside an action that only reports */
};

struct habit {
	const char *names; /* without the dashes, and separated by spaces */
	char letter;
	enum rank rank;
	const char *advice; /* the rest of "mdadm's --NAME " */
};

#define NO_ASSEMBLY "a volume runs while a program has it open"

static const struct habit habits[] = {
	{ "create", 'C', RANK_ACTION,
	  "is 'pmraid create --level L --name NAME MEMBER...', with no array device and no count" },
	{ "build", 'B', RANK_ACTION, "is 'pmraid create'; every volume has superblocks" },
	{ "assemble", 'A', RANK_ACTION,
	  "is not needed: " NO_ASSEMBLY ". 'pmraid list' finds volumes, 'pmraid detail VOLUME' "
	  "shows one, 'pmraid recover VOLUME' recovers it after a crash, and 'pmraid recover "
	  "--force VOLUME' takes stale members" },
	{ "incremental auto-detect", 'I', RANK_ACTION,
	  "is not needed: " NO_ASSEMBLY ", and 'pmraid list' finds volumes" },
	{ "stop", 'S', RANK_ACTION,
	  "is not needed: " NO_ASSEMBLY ", and 'pmraid detail VOLUME' shows whether one has" },
	{ "detail", 'D', RANK_ACTION, "is 'pmraid detail VOLUME'" },
	{ "query", 'Q', RANK_ACTION, "is 'pmraid detail VOLUME', or 'pmraid examine MEMBER'" },
	{ "examine", 'E', RANK_ACTION, "is 'pmraid examine MEMBER...'" },
	{ "examine-bitmap examine-badblocks", 'X', RANK_ACTION, "is 'pmraid detail VOLUME'" },
	{ "detail-platform", 0, RANK_ACTION, "is 'pmraid namespaces'" },
	{ "grow", 'G', RANK_ACTION,
	  "is 'pmraid grow [--add MEMBER]... [--size SIZE] VOLUME'; for a mirror's copies, 'pmraid "
	  "attach --with MEMBER VOLUME' or 'pmraid detach --slot N VOLUME'" },
	{ "zero-superblock", 0, RANK_ACTION, "is 'pmraid wipe MEMBER...'" },
	{ "monitor follow", 'F', RANK_ACTION, "is 'pmraid monitor [--program PATH] VOLUME'" },
	{ "add", 'a', RANK_ACTION,
	  "is 'pmraid replace --slot N --with MEMBER VOLUME' to fill a slot, 'pmraid spare --add "
	  "MEMBER VOLUME' for a spare, or 'pmraid attach --with MEMBER VOLUME' for a further "
	  "copy" },
	{ "add-spare", 0, RANK_ACTION, "is 'pmraid spare --add MEMBER VOLUME'" },
	{ "re-add", 0, RANK_ACTION, "is 'pmraid re-add VOLUME'" },
	{ "remove", 'r', RANK_ACTION,
	  "is not needed for a failed member, which 'pmraid replace' replaces; 'pmraid spare "
	  "--remove MEMBER VOLUME' drops a spare, and 'pmraid detach --slot N VOLUME' a copy" },
	{ "fail set-faulty", 0, RANK_ACTION, "is 'pmraid fail --slot N VOLUME'" },
	{ "", 'f', RANK_MODE, "is 'pmraid fail --slot N VOLUME', or else --force" },
	{ "replace", 0, RANK_ACTION, "is 'pmraid replace --slot N --with MEMBER VOLUME'" },
	{ "action", 0, RANK_ACTION, "is 'pmraid scrub [--repair | --cancel] VOLUME'" },
	{ "wait wait-clean", 'W', RANK_ACTION,
	  "is not needed: commands return when they are done, and 'pmraid detail VOLUME' shows "
	  "work that is under way" },
	{ "update", 'U', RANK_ACTION, "is 'pmraid rename [--name NAME] [--new-uuid] VOLUME'" },
	{ "manage misc", 0, RANK_MODE,
	  "is a command for each action, such as 'pmraid fail', 'pmraid replace' or 'pmraid "
	  "detail'; see 'pmraid --help'" },
	{ "scan", 's', RANK_MODE, "is 'pmraid list', or 'pmraid status' for each volume's health" },
	{ "run", 'R', RANK_MODE,
	  "is not needed: 'pmraid create' asks no question, and --degraded lets other commands go "
	  "on without a member" },
	{ "readonly readwrite", 'o', RANK_MODE,
	  "is each program's own choice, as it opens the volume; 'pmraid read' only reads" },
	{ "raid-devices raid-disks", 'n', RANK_SETTING,
	  "is not needed: 'pmraid create' counts its members, with 'missing' for an empty slot. "
	  "Later, 'pmraid attach', 'pmraid detach' and 'pmraid grow --add' change the number" },
	{ "spare-devices spare-disks", 'x', RANK_SETTING,
	  "is 'pmraid spare --add MEMBER VOLUME', after a 'pmraid create' without the spares" },
	{ "bitmap bitmap-chunk consistency-policy write-journal", 'b', RANK_SETTING,
	  "is not needed: 'pmraid create' always sets up a dirty map and a write log; leave it "
	  "out" },
	{ "assume-clean", 0, RANK_SETTING,
	  "has no equivalent: 'pmraid create' erases its members, and needs no resync. To get a "
	  "volume's "
	  "data back, use 'pmraid recover --force VOLUME'" },
	{ "metadata data-offset homehost", 'e', RANK_SETTING,
	  "is not needed: 'pmraid create' has one format, which is not md's; leave it out" },
	{ "layout parity", 'p', RANK_SETTING,
	  "has no equivalent: 'pmraid create' uses md's default layout, or page strips with "
	  "--page-size" },
	{ "write-mostly write-behind", 0, RANK_SETTING,
	  "is not needed: reads go to the nearest copy, and 'pmraid create' takes a URI for a "
	  "remote one" },
	{ "backup-file", 0, RANK_SETTING, "is not needed: 'pmraid grow' moves no byte" },
	{ "uuid", 'u', RANK_SETTING,
	  "is uuid=UUID as the VOLUME; 'pmraid rename --new-uuid VOLUME' changes it" },
	{ "config", 0, RANK_SETTING, "is not needed: 'pmraid list' finds volumes with no file" },
	{ "export", 'Y', RANK_SETTING, "is --json, as in 'pmraid detail --json VOLUME'" },
	{ "brief", 0, RANK_SETTING, "is 'pmraid status', which gives a line a volume" },
	{ "test", 't', RANK_SETTING, "is not needed: 'pmraid detail' always exits by the state" },
	{ "oneshot", '1', RANK_SETTING, "is 'pmraid status'" },
	{ "mail alert syslog daemonise daemonize", 'm', RANK_SETTING,
	  "is 'pmraid monitor --program PATH VOLUME', run as a service" },
	{ "verbose", 'v', RANK_SETTING,
	  "is not needed: reports are always in full, as in 'pmraid detail'; leave it out" },
	{ "quiet", 'q', RANK_SETTING,
	  "has no equivalent; send the report of 'pmraid' to /dev/null" },
	{ "level", 'l', RANK_OURS, "is --level, of 'pmraid create'" },
	{ "chunk", 'c', RANK_OURS, "is --chunk, of 'pmraid create', with a unit such as 64K" },
	{ "size", 'z', RANK_OURS, "is --limit, of 'pmraid create', or --size, of 'pmraid grow'" },
	{ "name", 'N', RANK_OURS, "is --name, of 'pmraid create', or name=NAME as the VOLUME" },
};

/* A habit, and the way in which it was typed. */
struct match {
	const struct habit *habit;
	enum rank rank;
	char typed[32];
};

static bool is_listed(const char *names, const char *name, size_t len)
{
	for (size_t part; *names; names += part + (names[part] == ' ')) {
		part = strcspn(names, " ");
		if (part == len && !strncasecmp(names, name, len))
			return true;
	}
	return false;
}

static const struct habit *find_letter(char letter)
{
	for (size_t i = 0; i < ARRAY_SIZE(habits); i++)
		if (habits[i].letter == letter)
			return &habits[i];
	return NULL;
}

static void consider(struct match *best, const struct habit *habit, const char *name, size_t len)
{
	enum rank rank = habit->rank;

	if (habit->letter == 's' && best->habit && best->habit->letter &&
	    strchr("DE", best->habit->letter))
		rank = RANK_SEARCH;
	if (best->habit && rank <= best->rank)
		return;
	*best = (struct match){ .habit = habit, .rank = rank };
	snprintf(best->typed, sizeof(best->typed), "%s%.*s", len > 1 ? "--" : "-", (int)len, name);
}

static bool consider_name(struct match *best, const char *name)
{
	size_t len = strcspn(name, "=");

	for (size_t i = 0; i < ARRAY_SIZE(habits); i++) {
		if (habits[i].rank != RANK_OURS && is_listed(habits[i].names, name, len)) {
			consider(best, &habits[i], name, len);
			return true;
		}
	}
	return false;
}

/* Tells -Cv and -l5 from a long option that lacks a dash. */
static void consider_letters(struct match *best, const char *letters)
{
	size_t count = 0;

	if (!fnmatch("@(1|lraid*|lmirror|lstripe|llinear)", letters, FNM_EXTMATCH))
		count = 1;
	else
		for (; isalpha((unsigned char)letters[count]); count++)
			if (!find_letter(letters[count]) || count == MOST_LETTERS)
				return;
	for (size_t i = 0; i < count; i++)
		consider(best, find_letter(letters[i]), letters + i, 1);
}

static void consider_word(struct match *best, const char *word)
{
	const char *name = paste_skip_dashes(word);

	if (name != word && !consider_name(best, name) && name == word + 1)
		consider_letters(best, name);
}

static const char *advice_of(const struct match *match)
{
	static char text[512];

	if (!match->habit)
		return NULL;
	snprintf(text, sizeof(text), "mdadm's %s %s", match->typed, match->habit->advice);
	return text;
}

const char *habit_of_option(const char *word)
{
	struct match best = { 0 };

	consider_word(&best, word);
	return advice_of(&best);
}

const char *habit_of_line(int argc, char *const argv[])
{
	struct match best = { 0 };

	/* An option's name may be typed as a verb, as in "pmraid assemble". */
	(void)consider_name(&best, argv[0]);
	for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++)
		consider_word(&best, argv[i]);
	return advice_of(&best);
}

bool habit_check_operand(const char *word)
{
	struct stat status;

	if (fnmatch("/dev/md[0-9/_]*", word, 0) ||
	    (!stat(word, &status) && S_ISREG(status.st_mode)))
		return true;
	complain("%s is the name of an md array, and a volume has no device: name it by its "
		 "members, or as name=NAME after 'pmraid create --name NAME MEMBER...'. 'pmraid "
		 "list' finds volumes",
		 word);
	return false;
}

static bool is_array_name(const char *word)
{
	return !fnmatch("md+([0-9])", word, FNM_EXTMATCH);
}

bool habit_check_first_member(const char *first, const char *second)
{
	if (!is_array_name(first) || is_array_name(second) || !newfile_is_bare(first))
		return true;
	complain("'%s' would become a member file; to name the volume, write --name %s, or for a "
		 "file, ./%s",
		 first, first, first);
	return false;
}
