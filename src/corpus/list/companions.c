/* The files that lie beside data and are known not to be data: scripts, pictures, notes. */
#include "corpus/list/names.h"
#include "corpus/list/selection.h"

/* Scripts and notes below this size in all are never taken for the corpus itself. */
#define SLIGHT_TEXT (64 * TKM_KIB)

static bool has_tables(const tkm_selection *self) {
    for (size_t i = 0; i < self->names.size; i++) {
        tkm_name_facts facts = tkm_name_facts_of(self->names.data[i]);
        if (facts.is_archive || (facts.format && facts.format != TKM_FORMAT_TEXT)) return true;
    }
    return false;
}

/* `context` points to whether Markdown is data here. */
static bool is_not_data(const tkm_selection *self, const void *context, size_t index) {
    const char *name = self->names.data[index];
    tkm_name_facts facts = tkm_name_facts_of(name);
    if (facts.is_prose) return !*(const bool *)context;
    if (facts.is_archive || tkm_format_for(&self->listing->corpus->dialect, facts.format))
        return false;
    tkm_entry entry;
    return tkm_name_role_of(name) != TKM_ROLE_UNKNOWN ||
           (tkm_selection_examine(self, index, &entry) && entry.file.size == 0);
}

static uint64_t size_at(const tkm_selection *self, size_t index) {
    tkm_entry entry;
    return tkm_selection_examine(self, index, &entry) ? entry.file.size : 0;
}

/* In a tree of source code or of Markdown, those files are the corpus and not its companions. */
static tkm_status refuse_outweighed(const tkm_selection *self, bool reads_prose) {
    uint64_t unread = 0, read = 0;
    const char *example = NULL;
    for (size_t i = 0; i < self->names.size; i++) {
        if (!is_not_data(self, &reads_prose, i) ||
            tkm_name_role_of(self->names.data[i]) != TKM_ROLE_SOURCE)
            continue;
        unread += size_at(self, i);
        example = self->names.data[i];
    }
    if (unread < SLIGHT_TEXT) return TKM_OK;
    for (size_t i = 0; i < self->names.size && read < unread; i++)
        if (!is_not_data(self, &reads_prose, i)) read += size_at(self, i);
    if (read >= unread) return TKM_OK;
    return tkm_fail(self->error, TKM_ERR_FORMAT,
                    "%s: most of its text is in files like %s, which are not named as data; read "
                    "them with --input-format text, or name the files that you want with a glob in "
                    "quotes",
                    self->search->label, example);
}

tkm_status tkm_drop_companions(tkm_selection *self) {
    bool reads_prose =
        self->listing->corpus->dialect.format == TKM_FORMAT_TEXT || !has_tables(self);
    bool has_data = false;
    for (size_t i = 0; !has_data && i < self->names.size; i++)
        has_data = !is_not_data(self, &reads_prose, i);
    if (!has_data && self->names.size > 0)
        return tkm_fail(
            self->error, TKM_ERR_NOT_FOUND,
            "%s: no file's name tells its format (there is %s); pass " TKM_FORMAT_CHOICES,
            self->search->label, self->names.data[0]);
    TKM_TRY(refuse_outweighed(self, reads_prose));
    return tkm_selection_drop(self, is_not_data, &reads_prose, "not named as data");
}
