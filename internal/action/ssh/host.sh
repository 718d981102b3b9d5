#!/bin/sh
# The host's half of a run. It arrives on standard input, so no value is in a command line or on disk. Drydock sets
# the variables below before it, and puts the whole in $request, from which the supervisor is started.
#
#   operation    probe, prepare, follow, look or finish
#   id           names the run
#   limit        the seconds that the script has left
#   script, interpreter, option, environment
#
# The run's folder is its ticket. Only prepare makes it, and Drydock asks for that only until it has stored that the
# folder exists, and for a start only from then on. So a repeat that comes after finish has nothing to start in.
# shellcheck disable=SC2154

their_umask=$(umask)
umask 077
read -r boot </proc/sys/kernel/random/boot_id
folder=$HOME/.drydock-run-$id
tail_size=16384

refuse() {
	echo "drydock: $*" >&2
	exit 1
}

check_host() {
	for program in base64 cat date find grep id ln mkdir mv readlink rm sleep sync tail wc; do
		command -v "$program" >/dev/null || refuse "it has no $program; install coreutils or busybox"
	done
	[ -n "$boot" ] || refuse "it shows no boot ID in /proc; only Linux is supported"
	if [ ! -d "$HOME" ] || [ ! -w "$HOME" ]; then
		refuse "the home folder $HOME cannot be written; give the user one"
	fi
	[ -n "$(find "$HOME/." -prune -user "$(id -u)" ! -perm -020 ! -perm -002)" ] ||
		refuse "other users can change the home folder $HOME; correct its owner, or use chmod go-w"
}

# A link is made whole or not at all, so exactly one process claims a run.
claim() { ln -s "$1" "$folder/claim" 2>/dev/null; }

supervised() {
	claimant=$(readlink "$1/claim") && grep -qs "drydock-${1##*-}" "/proc/${claimant%% *}/cmdline"
}

# A run that nobody cleared up, as when its host was down, goes with the next one.
sweep() {
	for other in "$HOME"/.drydock-run-*; do
		if read -r expiry <"$other/expiry" && [ "$(date +%s)" -gt "$expiry" ] && ! supervised "$other"; then
			rm -rf "$other"
		fi
	done 2>/dev/null
}

prepare() {
	sweep
	mkdir -p "$folder" || refuse "$folder cannot be made"
	echo $(($(date +%s) + limit + 3600)) >"$folder/expiry" || refuse "$folder cannot be written"
	sync "$HOME"
}

# The script's processes are those of its session, and those that have left it but kept its environment.
signal_script() {
	found=1
	# shellcheck disable=SC2013
	for file in $(
		# Some builds of busybox find nothing after a NUL without -z, and the others do not know it.
		for flags in -lsFz -lsF; do grep $flags "DRYDOCK_OUTPUTS=$folder/" /proc/[0-9]*/environ; done 2>/dev/null
		[ -z "$child" ] || grep -lsE "\) [^Z] [0-9]+ [0-9]+ $child [^)]*\$" /proc/[0-9]*/stat
	); do
		file=${file#/proc/}
		kill -s "$1" "${file%/*}" 2>/dev/null && found=0
	done
	return $found
}

stop_script() {
	signal_script TERM
	for _ in 1 2 3 4 5; do
		signal_script 0 || return 0
		sleep 1
	done
	for _ in 1 2 3 4 5; do
		signal_script KILL || return 0
	done
}

# The time since boot does not jump when a script sets the clock.
read_clock() { IFS=. read -r clock _ </proc/uptime; }

guard() {
	read_clock
	end=$((clock + limit))
	until [ "$clock" -ge "$end" ] || [ -e "$folder/stop" ] || [ ! -d "$folder" ]; do
		sleep 1
		if [ "$(wc -c <"$folder/log")" -gt 4194304 ]; then
			tail -c $tail_size "$folder/log" >"$folder/earlier"
			true >"$folder/log"
		fi
		read_clock
	done
	true >>"$folder/stop"
	stop_script
}

supervise() {
	claim "$$ $boot" || return 0
	# A claim that a power cut could undo would let the script run twice.
	sync "$folder"
	: >"$folder/outputs"
	(
		printf '%s' "$script" >"$folder/script" && cd "$HOME" || exit 126
		umask "$their_umask"
		eval "$environment"
		export DRYDOCK_OUTPUTS="$folder/outputs" PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"
		exec ${setsid:+"$setsid"} "$interpreter" ${option:+"$option"} "$folder/script"
	) </dev/null >>"$folder/log" 2>&1 &
	child=$!
	guard &
	guardian=$!
	wait $child
	status=$?
	if [ -e "$folder/stop" ]; then
		status=stopped
		wait $guardian
	else
		kill $guardian
	fi
	echo $status >"$folder/status.new" && mv "$folder/status.new" "$folder/status"
	sync "$folder/status" "$folder/outputs" "$folder"
}

supervisor() { printf 'supervising=true\n%s\n' "$request" | ${setsid:+"$setsid"} "$@" sh -s "drydock-$id"; }

# A scope keeps systemd from ending the script along with sshd or the login. Should the first way have
# started it after all, the second finds the run claimed.
launch() {
	if [ -d /run/systemd/system ] && [ "$(id -u)" = 0 ]; then
		supervisor systemd-run --scope --quiet --description "Drydock run $id"
	fi
	supervisor
}

# The supervisor is looked for before its status, which it writes before it ends.
read_state() {
	if [ ! -d "$folder" ]; then
		state=gone
	elif [ ! -h "$folder/claim" ]; then
		state=unstarted
	elif supervised "$folder"; then
		state=running
	elif [ "${claimant#* }" = "$boot" ]; then
		state=lost
	else
		state=rebooted
	fi
	if [ -s "$folder/status" ]; then read -r state <"$folder/status"; fi
}

report() {
	echo "drydock-report $state"
	cat "$folder/earlier" "$folder/log" | tail -c $tail_size | base64
	echo "drydock-outputs"
	[ "$state" = running ] || tail -c 65536 "$folder/outputs" | base64
	echo "drydock-end"
} 2>/dev/null

follow() {
	read_state
	if [ "$state" = unstarted ]; then
		[ "$limit" -gt 0 ] || { report && return; }
		launch </dev/null >/dev/null 2>&1 &
	fi
	ticks=0 shown=
	while read_state; [ "$state" = running ] || [ "$state" = unstarted ]; do
		# Most scripts are short, or have just been started. Not every sleep knows fractions.
		ticks=$((ticks + 1))
		{ [ $ticks -le 10 ] && sleep 0.1 2>/dev/null; } || sleep 1
		[ "$state" = running ] || [ $ticks -lt 40 ] || break
		# Writing also shows each side that the other is still there.
		size=$(wc -c "$folder/log" "$folder/earlier" 2>/dev/null)
		if [ "$size" = "$shown" ]; then echo; else state=running && report; fi || exit
		shown=$size
	done
	report
}

finish() {
	[ -d "$folder" ] || return 0
	claim "0 $boot"
	read_state
	[ "$state" != lost ] || stop_script
	[ "$state" != running ] || : >>"$folder/stop"
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		[ "$state" = running ] || break
		sleep 1
		read_state
	done
	# The folder goes first and at once, or it would be there for a moment without its claim.
	{ mv "$folder" "$folder.$$" && rm -rf "$folder.$$"; } || refuse "$folder cannot be removed"
}

child=
setsid=$(command -v setsid)
if [ "${supervising-}" = true ]; then
	supervise
	exit
fi
echo "drydock-hello"
check_host
case $operation in
prepare) prepare ;;
follow) follow ;;
look) read_state && report ;;
finish) finish ;;
esac
exit 0
