#!/bin/sh
# Runs R CMD check with every suggested package on Debian 13, which has R 4.5, Bioconductor 3.20 and
# SeuratObject 5. The system is installed into the directory given, and reused by later runs.
# Further arguments are a command to run there in place of the check, in a copy of the sources.
set -eu
if [ "$(id -u)" != 0 ]; then
  exec sudo --preserve-env=PATH,HOME,ESCORTR_REFERENCE_DIR "$0" "$@"
fi
system_root=$1
shift
[ $# -gt 0 ] || set -- make check REQUIRE_SUGGESTS=true

if [ ! -f "$system_root/.complete" ]; then
  rm -rf "$system_root"
  debootstrap --variant=minbase --include=ca-certificates,rsync trixie "$system_root"
  touch "$system_root/.complete"
fi
cp -L /etc/resolv.conf /etc/hosts "$system_root/etc/"

# Unchanged files keep their modification times, so cargo rebuilds only what changed.
mkdir -p "$system_root/escortr" "$system_root/reference" "$system_root/.cargo"
rsync --archive --delete --exclude=.git --exclude-from=.gitignore ./ "$system_root/escortr/"
# The crates are copied in, so the system needs no cargo configuration of this machine.
(cd "$system_root/.cargo" &&
  cargo vendor --locked --manifest-path "$system_root/escortr/src/rust/Cargo.toml" crates 2> /dev/null |
  sed 's|"crates"|"/.cargo/crates"|' > config.toml)

# The mounts belong to a private namespace, and end with it.
# shellcheck disable=SC2016
exec unshare --mount sh -euc '
  system_root=$1
  shift
  mount --rbind /dev "$system_root/dev"
  mount --rbind /proc "$system_root/proc"
  [ -z "${ESCORTR_REFERENCE_DIR:-}" ] || mount --bind "$ESCORTR_REFERENCE_DIR" "$system_root/reference"
  exec chroot "$system_root" env -i --chdir=/escortr HOME=/root LANG=C.UTF-8 \
    PATH=/usr/sbin:/usr/bin ${ESCORTR_REFERENCE_DIR:+ESCORTR_REFERENCE_DIR=/reference} \
    sh -euc "tools/setup.sh run check && exec \"\$@\"" sh "$@"
' sh "$system_root" "$@"
