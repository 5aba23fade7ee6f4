/* Reads the described columns of any layout into lanes. */
#pragma once

#include "source/hdf5/listing.h"
#include "table/batch.h"

typedef struct jb_reader jb_reader;

/* Makes sure that all of the column's datasets can be read. The message is a clause. */
jb_status jb_inspect_column(const jb_stored_column *stored);
/* Appends the column as it is read, but for a string's form, which follows from measuring it. */
void jb_add_to_schema(jb_schema *schema, const jb_stored_column *stored);

/* `stored` has an inspected column for each of the schema's. Both must outlive the reader. */
jb_reader *jb_reader_open(const jb_stored_column *const *stored, const jb_schema *schema);
/* Takes NULL too. */
void jb_reader_close(jb_reader *reader);

/* On failure, `*failed` is the column at fault, and the message is a clause about it. */
jb_status jb_reader_read(jb_reader *reader, uint64_t first, jb_batch *batch,
                         const jb_stored_column **failed);
