"""One stage of libscran, through scranpy, for run_libscran() in bench/common.R.

The arguments are a file of doubles (cells x columns, column after column), the number of cells, the
threads, the stage, "dense" or "sparse", and a count of components or neighbours. The seconds and the
result, a row per cell or gene, are written over the file.
"""

import sys
import time

import knncolle
import numpy as np
import scipy.sparse
import scranpy

path, cells, threads, stage, form, count = sys.argv[1:]
count, threads = int(count), {"num_threads": int(threads)}
values = np.asfortranarray(np.fromfile(path).reshape(-1, int(cells)))
if form == "sparse":
    values = scipy.sparse.csc_matrix(values)


def neighbours(parameters):
    index = knncolle.build_index(parameters, values.T)
    return knncolle.find_knn(index, count, **threads).index + 1


stages = {
    "genes": lambda: scranpy.model_gene_variances(values, **threads)["statistics"]["residual"],
    "pca": lambda: scranpy.run_pca(values, number=count, **threads)["components"].T,
    "umap": lambda: scranpy.run_umap(values, **threads),
    "tsne": lambda: scranpy.run_tsne(values, **threads),
    "annoy": lambda: neighbours(knncolle.AnnoyParameters()),
    "hnsw": lambda: neighbours(knncolle.HnswParameters()),
    "vptree": lambda: neighbours(knncolle.VptreeParameters()),
}

started = time.perf_counter()
result = np.asarray(stages[stage](), dtype=float)
seconds = time.perf_counter() - started
np.concatenate([[seconds], result.ravel(order="F")]).tofile(path)
