/* SPDX-License-Identifier: BSD-3-Clause */
#include "sides.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "describe.h"
#include "message.h"
#include "operand.h"
#include "report.h"
#include "survey.h"
#include "text.h"
#include "timeout.h"

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+=:,./-"

struct side {
	const struct pmraid_examination *head;			      /* its newest member */
	const struct pmraid_examination *members[PMRAID_MAX_MEMBERS]; /* by slot */
	char *command; /* NULL if too few members are left for it to win */
};

struct survey {
	const char *const *operands;
	size_t operand_count;
	struct pmraid_examination *found;
	size_t found_count;
	struct side *sides;
	size_t side_count;
};

static int newest_first(const void *left, const void *right)
{
	const struct pmraid_examination *a = left;
	const struct pmraid_examination *b = right;

	if (a->epoch != b->epoch)
		return a->epoch > b->epoch ? -1 : 1;
	return a->slot != b->slot ? (int)a->slot - (int)b->slot : strcmp(a->path, b->path);
}

static int inspect(struct pmraid **vol, const char *const members[], size_t count,
		   const char *winner)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts),
					       .flags = PMRAID_OPEN_INSPECT,
					       .winner = winner };

	return open_with_timeout(vol, members, count, &opts);
}

bool sides_exist(const char *const operands[], size_t count)
{
	struct pmraid *vol;
	int err = inspect(&vol, operands, count, NULL);

	if (!err)
		pmraid_close(vol);
	return err == -ENOTUNIQ;
}

/* The volume as it would be with this winner, to free; or NULL. */
static struct description *describe_side(const char *const operands[], size_t count,
					 const char *winner)
{
	struct description *volume;
	struct pmraid *vol;

	if (inspect(&vol, operands, count, winner))
		return NULL;
	volume = describe(vol);
	pmraid_close(vol);
	return volume;
}

/* A working member may be an epoch behind, after a crash. */
static bool is_up_to_date(const struct description *volume, const struct pmraid_examination *found)
{
	const struct pmraid_member_info *member = description_find(volume, found->member_uuid);

	return found->epoch == volume->info.epoch ||
	       (member && member->state == PMRAID_MEMBER_ACTIVE &&
		(!strcmp(member->path, found->path) || is_same_file(member->path, found->path)));
}

bool sides_check_winner(const char *const operands[], size_t count, const char *winner)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct description *volume = describe_side(operands, count, winner);
	bool ok = !volume || pmraid_examine(winner, &found) || is_up_to_date(volume, &found);

	if (!ok)
		complain("%s cannot win: it has failed, is an old copy, or its side has lost "
			 "already; nothing was changed. Name a working member, or save what this "
			 "one holds: give 'pmraid read --degraded' only the members of its side",
			 winner);
	free(volume);
	return ok;
}

/* Epochs that differ may be ancestor and descendant, which only the library can tell. */
static bool have_diverged(const struct pmraid_examination *a, const struct pmraid_examination *b)
{
	return a->epoch_id != b->epoch_id && sides_exist((const char *[]){ a->path, b->path }, 2);
}

/* Members come newest first. A member that its side has left behind is not listed. */
static void join_side(struct survey *survey, const struct pmraid_examination *member)
{
	struct side *end = survey->sides + survey->side_count;
	struct side *side = survey->sides;

	while (side < end && have_diverged(side->head, member))
		side++;
	if (side == end) {
		side->head = member;
		survey->side_count++;
	}
	if (!side->members[member->slot] && !(side->head->failed_slots >> member->slot & 1))
		side->members[member->slot] = member;
}

/* Quotes an argument for a shell. Bytes that cannot be shown are written as $'\xNN'. */
static void put_argument(FILE *out, const char *word)
{
	bool plain = text_is_plain(word, strlen(word)) && !strpbrk(word, "\t\n\r");

	if (!word[strspn(word, SHELL_SAFE)]) {
		fprintf(out, " %s", word);
		return;
	}
	fputs(plain ? " '" : " $'", out);
	while (*word) {
		size_t len = strcspn(word, plain ? "'" : "'\\");

		text_print(out, word, len);
		word += len;
		if (*word && plain)
			fputs("'\\''", out);
		else if (*word)
			fprintf(out, "\\%c", *word);
		word += *word != '\0';
	}
	fputc('\'', out);
}

static char *format_command(const struct survey *survey, const char *winner, bool degraded)
{
	char *command = NULL;
	bool dashes = false;
	size_t len;
	FILE *out = must_have(open_memstream(&command, &len));

	fprintf(out, "pmraid recover%s --winner", degraded ? " --degraded" : "");
	put_argument(out, winner);
	for (size_t i = 0; i < survey->operand_count; i++)
		dashes |= survey->operands[i][0] == '-';
	if (dashes)
		put_argument(out, "--");
	for (size_t i = 0; i < survey->operand_count; i++)
		put_argument(out, survey->operands[i]);
	return must_have(fclose(out) ? NULL : command);
}

static char *command_to_keep(const struct survey *survey, const char *winner)
{
	struct description *volume = describe_side(survey->operands, survey->operand_count, winner);
	bool degraded = false;
	bool usable = true;

	for (unsigned slot = 0; volume && slot < volume->info.member_count; slot++)
		degraded |= volume->members[slot].state == PMRAID_MEMBER_MISSING ||
			    volume->members[slot].state == PMRAID_MEMBER_STALE;
	if (volume)
		usable = volume->info.state != PMRAID_STATE_FAILED;
	free(volume);
	return usable ? format_command(survey, winner, degraded) : NULL;
}

static void print_side(const struct side *side, size_t number)
{
	uint64_t failed = side->head->failed_slots;

	printf("%sSide %zu\n", number > 1 ? "\n" : "", number);
	for (unsigned slot = 0; slot < PMRAID_MAX_MEMBERS; slot++)
		if (side->members[slot])
			report_field("Member", "%s (slot %u)", side->members[slot]->path, slot);
	report_field("Epoch", "%" PRIu64, side->head->epoch);
	report_field("Calls failed", "%s", failed ? slots_text(failed).text : "none");
	/* The command is not printed as a field, which might be cut short. */
	printf("%-13s%s\n", "To keep it",
	       side->command ? side->command : "find more of its members: these are too few");
}

static struct json_object *side_json(const struct side *side)
{
	struct json_object *object = report_object();
	struct json_object *members = report_array();

	for (unsigned slot = 0; slot < PMRAID_MAX_MEMBERS; slot++) {
		struct json_object *member;

		if (!side->members[slot])
			continue;
		member = report_object();
		report_add_number(member, "slot", slot);
		report_add_string(member, "path", side->members[slot]->path);
		report_append(members, member);
	}
	report_add(object, "members", members);
	report_add_number(object, "epoch", side->head->epoch);
	report_add_slots(object, "failed_slots", side->head->failed_slots);
	report_add_string(object, "command", side->command);
	return object;
}

static void print_sides(const struct survey *survey, bool json)
{
	struct json_object *array = json ? report_array() : NULL;

	for (size_t i = 0; i < survey->side_count; i++) {
		struct side *side = &survey->sides[i];

		side->command = command_to_keep(survey, side->head->path);
		if (json)
			report_append(array, side_json(side));
		else
			print_side(side, i + 1);
		free(side->command);
	}
	if (json) {
		struct json_object *root = report_object();

		report_add(root, "sides", array);
		report_print_json(root);
	}
	report_flush();
}

bool sides_report(const char *const operands[], size_t count, bool json)
{
	struct survey survey = { .operands = operands, .operand_count = count };

	survey.found = survey_members(operands, count, &survey.found_count);
	if (!survey.found)
		return false;
	qsort(survey.found, survey.found_count, sizeof(*survey.found), newest_first);
	survey.sides = must_have(calloc(survey.found_count, sizeof(*survey.sides)));
	for (size_t i = 0; i < survey.found_count; i++)
		if (survey.found[i].slot < PMRAID_MAX_MEMBERS)
			join_side(&survey, &survey.found[i]);
	if (survey.side_count > 1)
		print_sides(&survey, json);
	free(survey.sides);
	free(survey.found);
	return survey.side_count > 1;
}
