#include "source/hdf5/library_version.h"

#include <hdf5.h>
#include <stdio.h>

jb_label jb_hdf5_version(void) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    jb_label label;
    snprintf(label.text, sizeof label.text, "%u.%u.%u", major, minor, release);
    return label;
}
