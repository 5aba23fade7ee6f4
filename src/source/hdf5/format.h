/* Tables in HDF5: all of this folder that a program needs to name. */
#pragma once

#include "source/format.h"

extern const jb_table_format jb_hdf5_format;
