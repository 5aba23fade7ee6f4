/* The attributes that say what a dataset's values mean: those of netCDF's and the CF conventions,
 * which we follow in any group of datasets, and our own. */
#pragma once

#include "source/hdf5/netcdf.h"

/* For a column whose values are described. */
jb_status jb_apply_conventions(jb_listing *listing, const jb_variable *variable,
                               jb_stored_column *column);
