/* A sweep's folder, for rank 0. runs.jsonl is the truth, and sweep.csv and summary.json follow from
 * it. A job reads it once, and from then on only what was added, always under the folder's lock. */
#pragma once

#include "bench/sweep_log.h"
#include "exec/session.h"

typedef struct {
    const char *path;
    jb_sweep_log log;
    char *csv_path, *summary_path;
    jb_bookmark csv_mark; /* after the rows of what has been read from the log */
    json_t *point_ids;    /* as keys */
    json_t *runs;         /* by series: what the summary needs of each */
    json_t *setups;       /* by series: the builds and MPI settings of its runs */
    json_t *warned;       /* as keys: the differences that this job has warned of */
    json_t *answers;      /* by series: its entry in the summary, until it gets another run */
    bool holds_queries;   /* and not single joins */
    uint64_t summary_bytes, summarised_offset; /* when this job last wrote summary.json */
} jb_sweep_folder;

/* Creates the folder if need be, and repairs what a killed job left. Close it even on failure. */
jb_status jb_sweep_folder_open(const char *path, bool is_for_query, jb_sweep_folder *folder);
void jb_sweep_folder_close(jb_sweep_folder *folder);

/* Fails where opening it would, and writes nothing. */
jb_status jb_check_sweep_folder(const char *path);

/* Adds one point's records, unless another job has done so. summary.json may lag behind. */
jb_status jb_sweep_folder_add(jb_sweep_folder *folder, const json_t *records);
/* Brings all three files up to date, also after a failure `so_far`, which keeps its message. */
jb_status jb_sweep_folder_finish(jb_sweep_folder *folder, jb_status so_far);

/* These tell of the folder as it was at the last of the calls above. */
bool jb_has_point(const jb_sweep_folder *folder, const char *point_id);
/* Warns if the series has points of another build or other MPI settings. Any rank may call it. */
void jb_warn_of_other_setups(jb_sweep_folder *folder, const jb_session *session,
                             const json_t *series);
/* A series' entry in the summary, or NULL. The folder owns it. */
json_t *jb_series_answer(jb_sweep_folder *folder, const char *series_id);
/* The caller frees it. */
json_t *jb_folder_summary(jb_sweep_folder *folder);

/* The summary of the whole points in runs.jsonl. Takes no lock and writes nothing. */
jb_status jb_read_sweep_summary(const char *path, json_t **summary);
