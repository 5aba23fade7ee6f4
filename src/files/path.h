/* The parts of a path, and its symbolic links. */
#pragma once

/* With its closing slash; 0 for a bare name. */
int jb_folder_length(const char *path);
/* Where `path` leads, even if nothing is there yet. The caller frees it. */
char *jb_follow_links(const char *path);
/* The folder that holds `path`. The caller frees it. */
char *jb_folder_of(const char *path);
