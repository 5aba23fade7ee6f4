/* Reads the described columns of any layout into lanes. */
#pragma once

#include "source/hdf5/listing.h"
#include "table/batch.h"

typedef struct jb_reader jb_reader;

/* `stored` has an inspected column for each of the schema's. Both must outlive the reader. */
jb_reader *jb_reader_open(const jb_stored_column *const *stored, const jb_schema *schema);
/* Takes NULL too. */
void jb_reader_close(jb_reader *reader);

/* On failure, `*failed` is the column at fault, and the message is a clause about it. */
jb_status jb_reader_read(jb_reader *reader, uint64_t first, jb_batch *batch,
                         const jb_stored_column **failed);
