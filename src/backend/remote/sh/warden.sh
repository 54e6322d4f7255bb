# The keeper's stand-in where nothing of ours is installed. It leads the terminal's session and has two children: the
# runner, which waits for the program, and the watcher, which ends the tree and reports. The program cannot be a
# background job of a single shell, because it would then ignore SIGINT for good.
#
# The caller defines pv_enter and pv_exec (the launch), pv_announce PID, and pv_report STATUS SIGNAL SURE SURVIVORS.

pv_own_pid() { exec /bin/sh -c 'echo $PPID'; }

pv_warden() {
  exec 3<&0 2>/dev/null
  trap : INT QUIT TERM USR1 USR2
  trap '' ALRM
  pv_run 2>&1 | pv_watch
}

# The status cannot tell `exit 137` from SIGKILL, but a shell remarks on a signal. The watcher reads those remarks.
pv_run() {
  trap : HUP QUIT TERM USR1 USR2 ALRM
  trap 'echo interrupted' INT
  (
    exec <&3 >&3 2>&3 3<&-
    pv_announce "$(pv_own_pid)"
    pv_enter || exit 126
    pv_exec
  )
  echo "status $?"
}

pv_watch() {
  trap '' INT QUIT TERM USR1 USR2 TTOU PIPE
  trap 'pv_asked=1' HUP ALRM
  pv_status= pv_sure=0 pv_interrupted= pv_asked= pv_sentry=
  if [ "$pv_polls" ]; then
    pv_poll_terminal >/dev/null &
    pv_sentry=$!
  fi
  [ "$pv_asked" ] || pv_listen
  trap '' HUP ALRM
  pv_end_tree
  [ "$pv_sentry" ] && pv_is_warden "$pv_sentry" "$pv_nonce" && kill -s ALRM "$pv_sentry"
  [ "$pv_status$pv_left" ] || pv_listen
  pv_name=-
  [ "${pv_status:-0}" -gt 128 ] && pv_name=$(kill -l "$pv_status")
  [ "$pv_interrupted$pv_name" = 1INT ] && pv_sure=1
  pv_report "${pv_status:--}" "${pv_name:--}" "$pv_sure" $pv_left >&3
}

# Until the program has ended or a signal comes.
pv_listen() {
  while read -r pv_word pv_rest; do
    case $pv_word in
      status) pv_status=$pv_rest; return ;;
      interrupted) pv_interrupted=1 ;;
      *) pv_sure=1 ;;
    esac
  done
}

# A hang-up signals only the leader, which runs no trap while it waits.
pv_poll_terminal() {
  trap '[ "$pv_nap" ] && kill -s KILL "$pv_nap"; exit' ALRM
  while [ -t 3 ]; do
    sleep 1 3<&- &
    pv_nap=$!
    wait
    pv_nap=
  done
  pv_end $$ "$pv_nonce"
}

# What is left to end, as PID:BIRTH:HOW. `how` is `hup` for those that wait for SIGHUP, `prompt` for a shell among them
# that has no child, and `wait` for the runner.
# Those found before count even once orphaned, which is how a child that called setsid is not lost.
pv_members() {
  pv_processes | awk -v warden=$$ -v watcher="$pv_watcher" -v known=" $pv_found " -v keep="$pv_keep" '
    function is_member(pid,    above, steps, inside) {
      for (above = pid; above > 1 && (above in parent) && steps++ < 4096; above = parent[above]) {
        if (above == watcher) return 0
        if (above == warden) return pid != warden
        if (session[above] == own_session || index(known, " " above ":" born[above] ":")) inside = 1
      }
      return inside
    }
    function ends_with_window(pid) {
      return parent[parent[pid]] == warden || ((group[pid] == warden || group[pid] == foreground) && !nohup[pid])
    }
    { parent[$1] = $2; group[$1] = $3; session[$1] = $4; born[$1] = $6; hup[$1] = $7; nohup[$1] = $8; pids[NR] = $1 }
    { shell[$1] = $9; has_child[$2] = 1 }
    $1 == warden { foreground = $5 }
    END {
      # Only a session that the warden leads is ours.
      own_session = (group[watcher] == warden && (session[watcher] == warden || session[watcher] !~ /^[0-9]+$/))
      own_session = own_session ? session[watcher] : "none"
      for (n = 1; n <= NR; n++) {
        pid = pids[n]
        if (!is_member(pid)) continue
        how = shell[pid] && !has_child[pid] ? "prompt" : hup[pid] ? "hup" : "term"
        if (parent[pid] == warden) printf "%s:%s:wait ", pid, born[pid]
        else if (!keep || ends_with_window(pid)) printf "%s:%s:%s ", pid, born[pid], how
      }
    }'
}

# Milliseconds, by the system's clock if it can be read without a process.
pv_tick() {
  if read -r pv_now pv_rest </proc/uptime; then pv_now=${pv_now%.*}${pv_now#*.}0; else pv_now=$((pv_ticks * 50)); fi
  pv_ticks=$((pv_ticks + 1))
}

# SIGTERM, SIGHUP at half of the grace, then SIGKILL. Sets pv_left to the survivors.
pv_end_tree() {
  pv_watcher=$(pv_own_pid) pv_found= pv_sent= pv_ticks=0
  pv_tick
  pv_began=$pv_now
  while pv_left=; pv_found=$(pv_members); [ "$pv_found" ]; do
    pv_tick
    pv_force=TERM
    [ $((pv_now - pv_began)) -ge $((pv_grace_ms / 2)) ] && [ "$pv_sent" ] && pv_force=HUP
    [ $((pv_now - pv_began)) -ge "$pv_grace_ms" ] && pv_force=KILL
    for pv_member in $pv_found; do
      case $pv_member in *:wait) continue ;; esac
      pv_pid=${pv_member%%:*}
      pv_left="$pv_left $pv_pid"
      case $pv_force:$pv_sent:$pv_member in
        KILL:*) kill -s KILL "$pv_pid" ;;
        # bash sleeps on at its prompt if the signal came just as it was preparing to read.
        TERM:TERM:*:prompt) [ $pv_ticks -gt 6 ] && kill -s HUP "$pv_pid" ;;
        # What a program starts while it saves is not interrupted.
        TERM:TERM:* | HUP:HUP:*) ;;
        HUP:*) kill -s HUP "$pv_pid" ;;
        *:hup | *:prompt) kill -s TERM "$pv_pid"; kill -s HUP "$pv_pid"; kill -s CONT "$pv_pid" ;;
        *) kill -s TERM "$pv_pid"; kill -s CONT "$pv_pid" ;;
      esac
    done
    [ "$pv_sent" = KILL ] && [ $((pv_now - pv_killed)) -ge 1000 ] && return
    [ "$pv_sent" = KILL ] || pv_killed=$pv_now
    [ "$pv_left" ] && pv_sent=$pv_force
    if [ $pv_ticks -lt 5 ]; then sleep 0.005; else sleep 0.05; fi
  done
}
