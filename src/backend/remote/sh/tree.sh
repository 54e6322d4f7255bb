# Finding and signalling a warden's processes, with no more than POSIX tools. A warden is known by its pid and by a
# nonce in its arguments, which a later process with the same pid does not have.

# The tools must be found whatever PATH the program is to have.
pv_path=$PATH
PATH=/usr/bin:/bin:$PATH

# One line a process: pid, parent, group, session, foreground group, birth, and 1 or 0 for each of
# "SIGTERM alone would not end it", "ignores SIGHUP" and "handles SIGHUP and ignores the stops, as a shell with jobs".
pv_processes() {
  if [ -r /proc/self/stat ]; then
    # The pid comes from the file's name, because a process's name may hold a newline and digits.
    LC_ALL=C grep ') ' /dev/null /proc/[0-9]*/stat | LC_ALL=C awk '{
      split($1, path, "/"); pid = path[3]; sub(/.*\) /, "")
      if (pid ~ /^[0-9]+$/ && NF > 40 && $1 != "Z" && $1 != "X")
        print pid, $2, $3, $4, $6, $20, ($32 % 2 || int($31 / 16384) % 2), $31 % 2,
          ($32 % 2 && int($31 / 524288) % 8 == 7)
    }'
  else
    # Here a session shows only as a shared terminal, and an interactive shell only by its name.
    ps -A -o pid= -o ppid= -o pgid= -o tty= -o tpgid= -o state= -o comm= |
      awk '$6 !~ /^Z/ { print $1, $2, $3, ($4 ~ /^[?-]/ ? "none" $1 : $4), $5, 0, ($NF ~ /sh$/), 0, 0 }'
  fi
}

# pv_is_warden PID NONCE
pv_is_warden() {
  [ "$2" ] || return
  case $(cat "/proc/$1/cmdline" || ps -ww -o args= -p "$1") in *"$2"*) return 0 ;; esac
  return 1
}

# pv_signal PID NONCE SIGNAL PROGRAM: signals the foreground group of that warden's terminal, but not the warden's own.
pv_signal() {
  pv_is_warden "$1" "$2" || return 0
  # A child of the warden's scripts is a tool of theirs, unless it is as near to the warden as the program is.
  pv_processes | awk -v warden="$1" '
    $1 == warden { foreground = $5 }
    $1 > 1 { parent[$1] = $2; group[$1] = $3 }
    END {
      for (pid in group) if (foreground > 1 && group[pid] == foreground)
        print pid, (parent[parent[pid]] == warden ? pid : parent[pid])
    }' | while read -r pv_pid pv_owner; do
    # The program looks like the warden until it has called exec.
    if [ "$pv_pid" = "$4" ] || ! { pv_is_warden "$pv_pid" "$2" || pv_is_warden "$pv_owner" "$2"; }; then
      kill -s "$3" "$pv_pid"
    fi
  done
}

# pv_end PID NONCE: has that warden end its program, and waits for it. Asking again and again closes every race.
pv_end() {
  pv_patience=$((pv_grace_ms / 100 + 30))
  while pv_is_warden "$1" "$2" && [ $((pv_patience -= 1)) -gt 0 ]; do
    for pv_pid in $(pv_processes | awk -v warden="$1" '$1 > 1 && $2 == warden { print $1 }'); do
      pv_is_warden "$pv_pid" "$2" && kill -s ALRM "$pv_pid"
    done
    sleep 0.1
  done
}
