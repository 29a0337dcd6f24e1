# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 15
# ext4 and XFS on the nbdkit plugin, each losing a member of a RAID 6 under load.

# shellcheck source=tests/guest/file_systems.sh
. /run/source/tests/guest/file_systems.sh
load nbd xfs
use_fsdax "${MEMMAPS[0]}"
volume=/run/mnt/${MEMMAPS[0]}

create --level 6 --size 32M "$volume"/{0..3}
nbdkit -f --exit-with-parent -U socket -P pid "$BUILD/plugins/nbdkit/nbdkit-pmraid-plugin.so" \
	"$volume" 2>server.log &
server=$!
until [[ -s pid ]]; do
	kill -0 $server || fail "$(<server.log)"
	sleep 0.2
done
nbd-client -unix socket /dev/nbd0 -block-size 4096 -connections 2 >/dev/null

mkfs.ext4 -qF -b 4096 -E lazy_journal_init /dev/nbd0
survives_loss ext4 /dev/nbd0 "$volume" 1

# --unsupported: it is smaller than 300 MB.
mkfs.xfs -qf --unsupported /dev/nbd0
survives_loss xfs /dev/nbd0 "$volume" 2

nbd-client -d /dev/nbd0
kill $server
wait $server
pmraid detail --json "$volume" >detail.json || (($? == 1))
expect "after the server" "$(jq -r '[.needs_recovery, .members[].state] | join(" ")' detail.json)" \
	"false active failed failed active"
