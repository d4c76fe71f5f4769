/* A file's text from start to end: read, decompressed and converted to UTF-8. */
#ifndef TKM_CORPUS_SOURCE_STREAM_H
#define TKM_CORPUS_SOURCE_STREAM_H

#include "base/file.h"
#include "corpus/source/archive.h"

typedef struct tkm_stream tkm_stream;

/* Opens the entry's file, object or stdin, or the archive that holds it. */
tkm_status tkm_entry_open(const tkm_entry *entry, tkm_file *file, tkm_error *error);

/* `digester`, unless NULL, is given the stored bytes. A member of an archive is read through
 * `*archive`, as for tkm_archive_seek(); where `archive` is NULL, through one of the stream's own.
 */
tkm_status tkm_stream_open(const tkm_entry *entry, const tkm_dialect *dialect,
                           tkm_digester *digester, tkm_archive **archive, tkm_stream **out,
                           tkm_error *error);
void tkm_stream_free(tkm_stream *stream);

/* Appends `size` bytes or a few more; fewer only at the end, or before a failure. The message of a
 * failure that lies in the content names neither file nor line. */
tkm_status tkm_stream_read(tkm_stream *stream, tkm_buffer *out, size_t size, tkm_error *error);

/* Goes to `offset`, in a file that is stored as it is read and has no digester. */
tkm_status tkm_stream_seek(tkm_stream *stream, uint64_t offset, tkm_error *error);

/* Gives back the last bytes that were read. */
tkm_status tkm_stream_unread(tkm_stream *stream, tkm_bytes tail, tkm_error *error);

/* The memory that it takes once its decoder's window is full. */
uint64_t tkm_stream_memory(const tkm_stream *stream);

/* The digest of a member's stored bytes. */
tkm_status tkm_member_digest(const tkm_entry *entry, tkm_archive **archive, tkm_digest *out,
                             tkm_error *error);

/* How many stored bytes it has taken from the file. */
uint64_t tkm_stream_stored_size(const tkm_stream *stream);

#endif
