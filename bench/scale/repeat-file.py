"""Repeats the cells of a file from growth.R, to make one that R could not hold.

Usage: python bench/scale/repeat-file.py FROM.h5 TO.h5 COPIES
"""

import sys

import h5py
import numpy as np

source, copies = h5py.File(sys.argv[1])["matrix"], int(sys.argv[3])
(chunk,) = source["data"].chunks
# Whole chunks are copied as they are, so the cells end with the last of those.
length = len(source["data"]) // chunk * chunk
starts = source["indptr"][:].astype(np.int64)
starts = starts[starts < length]

with h5py.File(sys.argv[2], "w") as file:
    target = file.create_group("matrix")
    source.copy("features", target)
    target["shape"] = [source["shape"][0], copies * len(starts)]
    target["barcodes"] = [f"Cell_{cell}" for cell in range(copies * len(starts))]
    repeated = [starts + copy * length for copy in range(copies)]
    target["indptr"] = np.concatenate(repeated + [[copies * length]])
    for name in ["data", "indices"]:
        values = target.create_dataset(
            name, (copies * length,), source[name].dtype, chunks=(chunk,), compression="gzip"
        )
        for first in range(0, copies * length, chunk):
            _, packed = source[name].id.read_direct_chunk((first % length,))
            values.id.write_direct_chunk((first,), packed)
    print(f"{copies * length:,} values")
