#include "corpus/fields.h"

#include "columnar/records.h"

tkm_status tkm_fields_add(tkm_collector *collector, tkm_bytes name, tkm_bytes value, bool is_json) {
    tkm_record_writer writer = {&collector->members, .error = &collector->fault.error};
    TKM_TRY(tkm_record_put(&writer, tkm_bytes_of(collector->members.size > 0 ? "," : "{")));
    TKM_TRY(tkm_record_put_string(&writer, name));
    TKM_TRY(tkm_record_put(&writer, tkm_bytes_of(":")));
    return is_json ? tkm_record_put(&writer, value) : tkm_record_put_string(&writer, value);
}

tkm_status tkm_fields_finish(tkm_collector *collector, tkm_field_types types) {
    tkm_document *document = &collector->documents.data[collector->documents.size - 1];
    document->field_types = types;
    document->fields = tkm_bytes_of("{}");
    if (collector->members.size == 0) return TKM_OK;
    TKM_TRY(tkm_buffer_append(&collector->members, "}", 1, &collector->fault.error));
    document->fields.size = collector->members.size;
    document->fields.data = tkm_arena_copy(&collector->kept, tkm_buffer_bytes(&collector->members));
    return document->fields.data ? TKM_OK : tkm_fail_memory(&collector->fault.error);
}
