# escort() on a file from growth.R or repeat-file.py. Run it under a cap on memory, in KiB:
# (ulimit -v 2500000; Rscript bench/scale/on-disk.R --file=FILE.h5)

source("bench/scale/common.R")
counts <- readCounts(option("file", ""), onDisk = TRUE)
set.seed(1)
run <- measured(function() escort(counts = counts, progress = FALSE))
print(run$value)
cat(sprintf(
  "%.1f s; at most %.2f GB resident and %.2f GB of address space\n",
  run$seconds, status_gb("VmHWM"), status_gb("VmPeak")
))
