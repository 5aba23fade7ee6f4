/* Compiled once per instruction set, with JB_VARIANT set to its name. */
#include "kernel/variant/arithmetic.h"
#include "kernel/variant/bitmaps.h"
#include "kernel/variant/bloom.h"
#include "kernel/variant/chunks.h"
#include "kernel/variant/codes.h"
#include "kernel/variant/directory.h"
#include "kernel/variant/fold.h"
#include "kernel/variant/lanes.h"
#include "kernel/variant/merge.h"
#include "kernel/variant/probe.h"
#include "kernel/variant/scatter.h"
#include "kernel/variant/shortcuts.h"
#include "kernel/variant/sieve.h"
#include "kernel/variant/sort.h"
#include "kernel/variant/transpose.h"
#include "kernel/variant/tree_search.h"

const jb_kernels JB_VARIANT_TABLE = {
    .name = JB_VARIANT,
    .mix = mix,
    .unmix = unmix,
    .rotate = rotate,
    .widen_range = widen_range,
    .deposit = deposit,
    .extract = extract,
    .gather = gather,
    .widen = widen,
    .calculate = calculate,
    .divide = divide,
    .pack = pack,
    .unpack = unpack,
    .scatter = scatter,
    .fill_chunks = fill_chunks,
    .store_chunks = store_chunks,
    .sort = sort,
    .count_pieces = count_pieces,
    .move_to_pieces = move_to_pieces,
    .sort_pieces = sort_pieces,
    .build_directory = build_directory,
    .probe = probe,
    .probe_cache = probe_cache,
    .merge = merge,
    .sieve_keys = sieve_keys,
    .sieve_codes = sieve_codes,
    .sieve_by_sketch = sieve_by_sketch,
    .mark_in_bloom = mark_in_bloom,
    .add_to_bloom = add_to_bloom,
    .select_range = select_range,
    .find_in_ranges = find_in_ranges,
    .last_reaching = last_reaching,
    .compare = compare,
    .mark_nonzero = mark_nonzero,
    .count_bits = count_bits,
    .list_bits = list_bits,
    .fold = fold,
    .total = total,
};
