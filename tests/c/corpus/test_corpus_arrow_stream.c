/* A producer of Arrow's C stream interface that counts what it has handed out. */
#include "columnar/arrow_c.h"
#include "corpus/reading.h"

typedef struct producer {
    const int64_t *lengths; /* Of the batches. -1 ends the stream, and -2 makes it fail. */
    int unreleased;
} producer;

static void release_schema(struct ArrowSchema *schema) {
    ((producer *)schema->private_data)->unreleased--;
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    ((producer *)array->private_data)->unreleased--;
    array->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    producer *self = stream->private_data;
    *out = (struct ArrowSchema){"u", "", .release = release_schema, .private_data = self};
    self->unreleased++;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static const int32_t offsets[] = {0, 1, 1, 4};
    static const void *buffers[] = {NULL, offsets, "abcd"};
    producer *self = stream->private_data;
    int64_t length = *self->lengths++;
    out->release = NULL;
    if (length < 0) return length == -1 ? 0 : EIO;
    *out = (struct ArrowArray){length, .n_buffers = 3, .buffers = buffers, .release = release_array,
                               .private_data = self};
    self->unreleased++;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "the bucket is gone";
}

static outcome read_batches(const int64_t *lengths, size_t chunk_size) {
    producer self = {lengths};
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, NULL, &self};
    tkm_input input = {"table", TKM_INPUT_ARROW_STREAM, NULL, &stream};
    outcome result =
        read_inputs(&input, 1, (tkm_input_options){0}, (tkm_pass_settings){chunk_size});
    assert_int_equal(self.unreleased, 0);
    return result;
}

static void every_batch_is_read_and_released(void **state) {
    (void)state;
    for (size_t chunk_size = 0; chunk_size < 30; chunk_size++) {
        outcome result = read_batches((const int64_t[]){0, 3, 0, 1, -1}, chunk_size);
        assert_documents(&result, tkm_bytes_of("[a][][bcd][a]"), "stream");
        outcome_free(&result);
    }
}

static void a_failure_is_not_the_end_of_the_stream(void **state) {
    (void)state;
    outcome result = read_batches((const int64_t[]){3, -2}, 0);
    assert_int_equal(result.status, TKM_ERR_IO);
    assert_message(&result, "table: row 4: the Arrow stream failed: the bucket is gone");
    outcome_free(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_batch_is_read_and_released),
                                       cmocka_unit_test(a_failure_is_not_the_end_of_the_stream)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
