#include "pack/publish/remote/claim.h"

#include <stdlib.h>

#include "base/json_out.h"
#include "base/storage/moving.h"
#include "dataset/manifest.h"
#include "store/json_tree.h"

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

tkm_status tkm_output_claim_read(tkm_output_claim *claim, const tkm_staging *staging,
                                 tkm_error *error) {
    tkm_output_claim_free(claim);
    tkm_status status = tkm_storage_stat(staging->claim, &claim->facts, error);
    if (status != TKM_OK) return status == TKM_ERR_NOT_FOUND ? TKM_OK : status;
    tkm_buffer text = {0};
    status = tkm_download_bytes(
        (tkm_pinned_object){staging->claim, claim->facts.version, claim->facts.size}, &text, error);
    if (status == TKM_OK &&
        tkm_json_parse(tkm_buffer_bytes(&text), &claim->content, NULL) != TKM_OK)
        status = tkm_fail(error, TKM_ERR_EXISTS,
                          "%s: is in the way, and tokenmill did not make it; move it, or choose "
                          "another output",
                          staging->claim);
    tkm_buffer_free(&text);
    return status;
}

void tkm_output_claim_free(tkm_output_claim *claim) {
    json_decref(claim->content);
    claim->content = NULL;
}

bool tkm_output_claim_covers(const tkm_output_claim *claim, const char *name) {
    return json_object_get(json_object_get(claim->content, "files"), name) != NULL;
}

static bool is_for(const tkm_output_claim *claim, const json_t *manifest) {
    return manifest &&
           strcmp(text_of(claim->content, "manifest"), text_of(manifest, "manifest_digest")) == 0;
}

static bool is_own(const tkm_output_claim *claim, const tkm_staging *staging) {
    return strcmp(text_of(claim->content, "owner"), staging->owner.text) == 0;
}

bool tkm_output_claim_is_cleared(const tkm_output_claim *claim) {
    return json_is_true(json_object_get(claim->content, "cleared"));
}

static bool is_spent(const tkm_output_claim *claim, const tkm_staging *staging) {
    if (!tkm_output_claim_is_cleared(claim)) return false;
    json_t *published = NULL;
    (void)tkm_manifest_read(staging->output, &published, NULL, NULL);
    bool is_published = is_for(claim, published);
    json_decref(published);
    return is_published;
}

static tkm_status fail_busy(const tkm_staging *staging, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_BUSY,
                    "%s: another run is publishing it; wait for that one, or choose another "
                    "output. If it has died, run it again, or remove the output's files and %s",
                    staging->output, staging->claim);
}

/* The nonce makes each claim's bytes, and so its version, unlike any other's. */
static tkm_status compose(json_t *content, const tkm_staging *staging, const json_t *manifest,
                          const tkm_objects *old, tkm_error *error) {
    tkm_nonce nonce;
    TKM_TRY(tkm_nonce_new(&nonce, error));
    TKM_TRY(tkm_json_put(content, "owner", json_string(staging->owner.text), error));
    TKM_TRY(tkm_json_put(content, "nonce", json_string(nonce.text), error));
    TKM_TRY(tkm_json_put(content, "manifest", json_string(text_of(manifest, "manifest_digest")),
                         error));
    json_t *names = json_object();
    TKM_TRY(tkm_json_put(content, "files", names, error));
    const json_t *files = json_object_get(manifest, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        TKM_TRY(tkm_json_put(names, text_of(json_array_get(files, i), "path"), json_true(), error));
    for (size_t i = 0; i < old->size; i++)
        TKM_TRY(tkm_json_put(names, old->data[i].name, json_true(), error));
    return TKM_OK;
}

/* A write that the client had to repeat can meet its own first try, so the claim is read back. */
static tkm_status write_claim(tkm_output_claim *claim, const tkm_staging *staging, json_t *content,
                              bool is_cleared, tkm_error *error) {
    TKM_TRY(tkm_json_put(content, "cleared", json_boolean(is_cleared), error));
    tkm_buffer text = {0};
    tkm_status status = tkm_json_print(content, JSON_INDENT(1), &text, error);
    if (status == TKM_OK)
        status = tkm_upload_bytes(staging->claim, tkm_buffer_bytes(&text), staging->draft,
                                  claim->content ? claim->facts.version : "", error);
    tkm_buffer_free(&text);
    if (status != TKM_ERR_EXISTS && status != TKM_ERR_NOT_FOUND) TKM_TRY(status);
    TKM_TRY(tkm_output_claim_read(claim, staging, error));
    return json_equal(claim->content, content) ? TKM_OK : fail_busy(staging, error);
}

tkm_status tkm_output_claim_take(tkm_output_claim *claim, const tkm_staging *staging,
                                 const json_t *manifest, const tkm_objects *old, tkm_error *error) {
    TKM_TRY(tkm_output_claim_read(claim, staging, error));
    claim->is_inherited = claim->content != NULL;
    bool continues = tkm_output_claim_is_cleared(claim) && is_for(claim, manifest) &&
                     !tkm_objects_find(old, TKM_MANIFEST_NAME);
    if (claim->content && !is_own(claim, staging) && !continues && !is_spent(claim, staging))
        return fail_busy(staging, error);
    json_t *content = json_object();
    tkm_status status = compose(content, staging, manifest, old, error);
    if (status == TKM_OK) status = write_claim(claim, staging, content, continues, error);
    json_decref(content);
    return status;
}

tkm_status tkm_output_claim_mark_cleared(tkm_output_claim *claim, const tkm_staging *staging,
                                         tkm_error *error) {
    json_t *content = json_copy(claim->content);
    tkm_status status = write_claim(claim, staging, content, true, error);
    json_decref(content);
    return status;
}

tkm_status tkm_output_claim_check(const tkm_output_claim *claim, const tkm_staging *staging,
                                  tkm_error *error) {
    tkm_object_facts now;
    tkm_status status = tkm_storage_stat(staging->claim, &now, error);
    if (status != TKM_ERR_NOT_FOUND) TKM_TRY(status);
    return strcmp(now.version, claim->facts.version) == 0 ? TKM_OK : fail_busy(staging, error);
}

tkm_status tkm_output_claim_release(const tkm_output_claim *claim, const tkm_staging *staging,
                                    tkm_error *error) {
    tkm_status status = tkm_output_claim_check(claim, staging, error);
    if (status == TKM_OK) return tkm_storage_remove(staging->claim, error);
    return status == TKM_ERR_BUSY ? TKM_OK : status;
}

tkm_status tkm_output_claim_remove_spent(const tkm_staging *staging, tkm_error *error) {
    tkm_output_claim claim = {0};
    tkm_status status = tkm_output_claim_read(&claim, staging, error);
    if (status == TKM_OK && claim.content && is_spent(&claim, staging))
        status = tkm_output_claim_release(&claim, staging, error);
    tkm_output_claim_free(&claim);
    return status;
}

bool tkm_output_claim_may_be_own(const tkm_staging *staging) {
    tkm_output_claim claim = {0};
    bool may = tkm_output_claim_read(&claim, staging, NULL) != TKM_OK || is_own(&claim, staging);
    tkm_output_claim_free(&claim);
    return may;
}
