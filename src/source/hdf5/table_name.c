#include "source/hdf5/table_name.h"

#include "base/memory.h"
#include "source/hdf5/file_driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* HDF5 would let it grow to 32 MiB a file on the heaps of variable-length strings. */
enum { METADATA_CACHE_BYTES = 2 * 1024 * 1024 };

static bool starts_with_a_file(const char *table, size_t length) {
    char *name = jb_format("%.*s", (int)length, table);
    struct stat file;
    bool found = stat(name, &file) == 0 && !S_ISDIR(file.st_mode);
    free(name);
    return found;
}

static size_t file_name_length(const char *table) {
    size_t whole = strlen(table), guess = whole;
    for (size_t length = whole; length > 0; length--) {
        if (length < whole && table[length] != ':')
            continue;
        if (starts_with_a_file(table, length))
            return length;
        if (guess == whole && length < whole && table[length + 1] == '/')
            guess = length;
    }
    return guess;
}

void jb_split_table_name(const char *table, char **file_name, char **path) {
    size_t length = file_name_length(table), kept = 1;
    *file_name = jb_format("%.*s", (int)length, table);
    char *clean = *path = jb_format("/%s", table + length + (table[length] == ':'));
    for (size_t i = 1; clean[i]; i++)
        if (clean[i] != '/' || clean[kept - 1] != '/')
            clean[kept++] = clean[i];
    clean[kept > 1 && clean[kept - 1] == '/' ? kept - 1 : kept] = '\0';
}

static hid_t access_settings(void) {
    hid_t settings = jb_input_access();
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(settings, &cache);
    cache.max_size = cache.initial_size = METADATA_CACHE_BYTES;
    H5Pset_mdc_config(settings, &cache);
    return settings;
}

static bool starts_with_bytes(const char *name, const char *signature) {
    char start[16] = "";
    FILE *file = fopen(name, "rb");
    size_t length = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    return length >= strlen(signature) && memcmp(start, signature, strlen(signature)) == 0;
}

static jb_status explain_failure(const char *name, const char *cause) {
    if (starts_with_bytes(name, "CDF\1") || starts_with_bytes(name, "CDF\2") ||
        starts_with_bytes(name, "CDF\5"))
        return jb_fail(JB_FAILED,
                       "%s is netCDF-3, which is not HDF5; convert it to netCDF-4 with `nccopy -k "
                       "nc4 OLD NEW`",
                       name);
    if (starts_with_bytes(name, "MATLAB 5.0"))
        return jb_fail(JB_FAILED,
                       "%s is in MATLAB's older format, which is not HDF5; save it with -v7.3",
                       name);
    if (strstr(cause, "signature not found"))
        return jb_fail(JB_FAILED,
                       "%s is not an HDF5 file; convert CSV or Parquet with joinbench-import",
                       name);
    if (strstr(cause, "truncated file"))
        return jb_fail(JB_FAILED, "%s is cut short; copy or write it again", name);
    if (strstr(cause, "lock") && !strstr(cause, "block"))
        return jb_fail(JB_FAILED,
                       "cannot lock %s; close it in the program that is writing it, or set "
                       "HDF5_USE_FILE_LOCKING=FALSE if there is none",
                       name);
    return jb_fail(JB_FAILED, "cannot open %s, which is damaged or too new for this HDF5: %s", name,
                   cause);
}

jb_status jb_open_input(const char *file_name, hid_t *file) {
    struct stat found;
    if (stat(file_name, &found) != 0 || access(file_name, R_OK) != 0)
        return jb_fail(JB_FAILED, "cannot open %s: %s", file_name, strerror(errno));
    if (!S_ISREG(found.st_mode))
        return jb_fail(
            JB_FAILED, "%s is not a file; name a table as FILE or FILE:/path%s", file_name,
            S_ISDIR(found.st_mode) ? ", or convert a folder of Parquet with joinbench-import" : "");
    jb_hdf5_start();
    hid_t settings = access_settings();
    *file = H5Fopen(file_name, H5F_ACC_RDONLY, settings);
    jb_status status = *file < 0 ? explain_failure(file_name, jb_hdf5_cause()) : JB_OK;
    jb_hdf5_close(settings);
    return status;
}
