#include "source/hdf5/format.h"

#include "source/hdf5/hdf5_library.h"
#include "source/hdf5/table.h"
#include "source/hdf5/writer.h"

const jb_table_format jb_hdf5_format = {jb_hdf5_version, jb_open_hdf5_table, jb_list_hdf5_tables,
                                        jb_writer_open,  jb_writer_sink,     jb_writer_close};
