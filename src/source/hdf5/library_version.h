/* The HDF5 that is linked, for those who may not include its headers. */
#pragma once

#include "base/units.h"

jb_label jb_hdf5_version(void);
