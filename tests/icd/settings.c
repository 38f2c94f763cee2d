#include "settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *file_beside(const char *library, const char *suffix) {
    char *path;
    if (asprintf(&path, "%s.%s", library, suffix) < 0) abort();
    return path;
}

/* A line of key, place, device, two numbers and a size; then that many raw bytes. */
static struct setting *read_setting(FILE *file) {
    struct setting *setting = calloc(1, sizeof *setting);
    if (fscanf(file, "%31s %31s %d %" SCNu64 " %" SCNu64 " %zu%*c", setting->key, setting->place,
               &setting->device, &setting->first, &setting->second, &setting->text_size) != 6) {
        free(setting);
        return NULL;
    }
    setting->text = calloc(1, setting->text_size + 1);
    if (fread(setting->text, 1, setting->text_size, file) != setting->text_size) abort();
    return setting;
}

struct setting *read_settings(const char *library) {
    char *path = file_beside(library, "settings");
    FILE *file = fopen(path, "rb");
    free(path);
    if (!file) return NULL;
    struct setting *list = NULL;
    for (struct setting **end = &list; (*end = read_setting(file));) end = &(*end)->next;
    fclose(file);
    return list;
}

const struct setting *find_setting(const struct setting *list, const char *key, int device) {
    for (; list; list = list->next)
        if (!strcmp(list->key, key) && (list->device == ANY || list->device == device)) break;
    return list;
}
