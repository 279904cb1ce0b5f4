// The tables of long work. They are named in the lowest layer, whose check of formats covers them all.

export const PARTITIONS_TABLE = "fluens_partitions";
export const QUARANTINE_TABLE = "fluens_quarantine";
export const JOBS_TABLE = "fluens_background";
export const BATCHES_TABLE = "fluens_batches";
