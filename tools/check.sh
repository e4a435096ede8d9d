#!/bin/sh
# Builds the tarball in the directory $1 and checks it. Errors and warnings fail, and so does a missing
# suggested package if $2 is "true".
set -eu
package=$(pwd)
rm -rf "$1" && mkdir -p "$1" && cd "$1"
R CMD build "$package"
# The check makes no network request.
NOT_CRAN=true _R_CHECK_FORCE_SUGGESTS_=$2 _R_CHECK_TESTS_NLINES_=0 \
  _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false \
  R CMD check --as-cran --no-manual escortr_*.tar.gz
# Says what was not tested, and why.
sed -n '/Skipped tests/,/^\[ FAIL/p' escortr.Rcheck/tests/testthat.Rout | grep -v '^\[ FAIL' || true
grep '^\[ FAIL' escortr.Rcheck/tests/testthat.Rout | tail -n 1
! grep -E '^Status:.*(ERROR|WARNING)' escortr.Rcheck/00check.log
