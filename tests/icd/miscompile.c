/* The faults that change what the backend's compiler is given. */
#include "driver.h"

enum { MOST_GROUPS = 10 };

/* The text of each such fault is what it looks for, a NUL, and what it puts in. */
static const char *replacement(const struct setting *change) { return change->text + strlen(change->text) + 1; }

static void rewrite(FILE *result, const char *text, const struct setting *change) {
    for (const char *found; (found = strstr(text, change->text)); text = found + strlen(change->text))
        fprintf(result, "%.*s%s", (int)(found - text), text, replacement(change));
    fputs(text, result);
}

#ifdef _WIN32
/* mingw has no regular expressions. */
static void substitute(FILE *result, const char *text, const struct setting *change) { abort(); }
#else
#include <regex.h>

static void substitute(FILE *result, const char *text, const struct setting *change) {
    regex_t pattern;
    regmatch_t groups[MOST_GROUPS];
    if (regcomp(&pattern, change->text, REG_EXTENDED | REG_NEWLINE)) abort();
    for (; !regexec(&pattern, text, MOST_GROUPS, groups, 0) && groups->rm_eo; text += groups->rm_eo) {
        fwrite(text, 1, groups->rm_so, result);
        for (const char *letter = replacement(change); *letter; letter++) {
            const regmatch_t *group = letter[0] == '\\' ? &groups[*++letter - '0'] : NULL;
            if (group) fwrite(text + group->rm_so, 1, group->rm_eo - group->rm_so, result);
            else fputc(*letter, result);
        }
    }
    fputs(text, result);
    regfree(&pattern);
}
#endif

/* Sources without the word stay as they are, so the backend finds them in its cache. */
static void prelude(FILE *result, const char *text, const struct setting *change) {
    if (strstr(text, change->text)) fprintf(result, "%s\n", replacement(change));
    fputs(text, result);
}

/* Frees `text`, and returns what every fault named `key` makes of it. */
static char *apply(const Program *program, const char *key, void (*edit)(FILE *, const char *, const struct setting *),
                   char *text) {
    const Device *device = program->object.device;
    if (fault("only-when-optimising", device) && strstr(program->options, "-cl-opt-disable")) return text;
    for (const struct setting *each = settings; (each = find_setting(each, key, device->index)); each = each->next) {
        struct text edited;
        open_text(&edited);
        edit(edited.stream, text, each);
        free(text);
        text = close_text(&edited);
    }
    return text;
}

char *miscompiled_source(const Program *program) {
    char *source = apply(program, "rewrite", rewrite, strdup(program->source));
    return apply(program, "prelude", prelude, apply(program, "substitute", substitute, source));
}

char *miscompiled_options(const Program *program) {
    return apply(program, "rewrite", rewrite, strdup(program->options));
}
