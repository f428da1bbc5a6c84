#!/bin/bash
# The guest's one job after booting: unpack the disk "in" to /src, run /src/.job with its output on
# the port "results", pack /out onto the disk "out", and switch off.
disks=/dev/disk/by-id/virtio
results=/dev/virtio-ports/results
until [[ -e $disks-in && -e $disks-out && -e $results ]]; do sleep 0.1; done
tar -xf $disks-in -C /src

# Through a pipe, since the port can be opened only once.
cd /src && bash ./.job </dev/null 2>&1 | cat >$results
echo "${PIPESTATUS[0]}" >/out/status
journalctl -b --no-pager -o short-monotonic >/out/journal.log
cp /var/log/audit/audit.log /var/log/agentjail/audit.jsonl /out
tar -cf $disks-out -C /out . && sync $disks-out
exec systemctl reboot -ff
