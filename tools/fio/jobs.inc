# SPDX-License-Identifier: BSD-3-Clause
# What pmraid.fio and libpmem.fio share. Each thread has SIZE bytes of its own.
thread=1
numjobs=${THREADS}
size=${SIZE}
bs=4k
norandommap=1
random_generator=tausworthe64
time_based=1
ramp_time=${RUNTIME}
runtime=${RUNTIME}
group_reporting=1
