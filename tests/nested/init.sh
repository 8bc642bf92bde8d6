#!/busybox sh
# shellcheck shell=sh
# The first program of run.sh's guest. It makes the host's files the root, and runs /job there.
set -e
/busybox mkdir -p /bin /host /changes /new
for name in cat chgrp chmod insmod ln mkdir mount switch_root; do /busybox ln -s /busybox "/bin/$name"; done
# Some are for hardware that is not there. A test fails if one that matters is missing.
while read -r module; do insmod "/$module" 2>/dev/null || true; done </modules

mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
mount -t tmpfs -o size=3g none /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work none /new
mount -t proc none /new/proc
mount -t sysfs none /new/sys
mount -t devtmpfs none /new/dev
ln -s /proc/self/fd /new/dev/fd
ln -s /proc/self/fd/0 /new/dev/stdin
# As udev leaves them.
chgrp 100 /new/dev/kvm
chmod 660 /new/dev/kvm
chmod 666 /new/dev/net/tun

exec switch_root /new /bin/bash -c "$(cat /job)"
