#include "comm/file_write.h"

#include <mpi.h>

jb_status jb_write_at(void *handle, const char *name, uint64_t offset, const void *data,
                      size_t bytes) {
    int written = 0;
    MPI_Status outcome;
    int error = MPI_File_write_at(*(MPI_File *)handle, (MPI_Offset)offset, data, (int)bytes,
                                  MPI_BYTE, &outcome);
    if (error == MPI_SUCCESS)
        MPI_Get_count(&outcome, MPI_BYTE, &written);
    if ((size_t)written == bytes)
        return JB_OK;
    char cause[MPI_MAX_ERROR_STRING] = "only part was written";
    if (error != MPI_SUCCESS)
        MPI_Error_string(error, cause, &(int){0});
    return jb_fail(JB_FAILED, "cannot write %s: %s; check that the disk has space", name, cause);
}
