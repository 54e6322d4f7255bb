# Finds or makes the tmux session, shows it, and collects its ending. script.rs explains pv_purpose.

pv_target="=$pv_session:"
# tmux takes any text that starts with 0 for false.
pv_has_ended='#{!=:#{@ptyvisor-ended},}'
pv_measures='#{window_width}x#{window_height};#{history_size};#{history_limit}'
pv_tmux() { "$pv_program" -u -f /dev/null -L "$pv_server" "$@"; }

# Fails if there is no such session. pv_running stays empty until the pane has started the program.
pv_look() {
  pv_state=$(pv_tmux has-session -t "$pv_target" \; display-message -p -t "$pv_target" \
    "$pv_measures;#{@ptyvisor-escape};#{@ptyvisor-clients};#{@ptyvisor};#{@ptyvisor-ended}" 2>/dev/null) || return
  IFS=';' read -r pv_size pv_history pv_limit pv_bound pv_clients pv_running pv_ended <<END
$pv_state
END
}

# One command, so that a program which another host has just started under the same name is safe.
pv_remove_if_ended() {
  pv_tmux if-shell -F -t "$pv_target" "$pv_has_ended" "kill-session -t '$pv_target'" 2>/dev/null
}

# The launch crosses in a paste buffer, so that it shows in nobody's arguments, and the pane starts from an empty
# environment, not from that of whoever started the server. Only a server that we start gets server-wide settings.
pv_create() {
  pv_check_launch
  set -- start-server
  if ! pv_tmux has-session 2>/dev/null; then
    pv_new_server=1
    # keys.rs explains these.
    set -- "$@" \; set-option -s escape-time 3000 \; set-option -s 'user-keys[0]' "$pv_escape" \; \
      bind-key -T ptyvisor User0 send-keys -H 1b \; set-option -g @ptyvisor-escape 1
    set -- "$@" \; set-option -s focus-events on \; \
      set-option -s terminal-overrides '*:Tc:smcup@:rmcup@:indn@' \; set-option -g status off \; \
      set-option -g history-limit $((pv_scrollback * 9 / 8 + 2000))
    # tmux would send these keys as the terminal `screen` does, but the program's TERM says xterm.
    for pv_key in Home:48 End:46; do
      set -- "$@" \; bind-key -T ptyvisor "${pv_key%:*}" if-shell -F '#{keypad_cursor_flag}' \
        "send-keys -H 1b 4f ${pv_key#*:}" "send-keys -H 1b 5b ${pv_key#*:}"
    done
  fi
  pv_tmux "$@" \; load-buffer -b "$pv_nonce" - \; \
    new-session -d -s "$pv_session" -x "$pv_cols" -y "$pv_rows" -c / /bin/sh -c '
      exec /usr/bin/env -i "$2" -c "$3" "$0" "$1" "${TMUX%,*,*}" "$TMUX_PANE"' "$pv_nonce" "$pv_program" \
      "$pv_shell" 'pv_nonce=$0 pv_program=$1 pv_socket=$2 pv_pane=$3
      eval "$("$1" -S "$2" save-buffer -b "$0" - ";" delete-buffer -b "$0")"' \; \
    set-option status off \; set-option prefix None \; set-option prefix2 None \; set-option key-table ptyvisor \; \
    set-option mouse off \; set-option destroy-unattached off \; set-option detach-on-destroy on \; \
    set-option set-titles on \; set-option set-titles-string '#{?#{==:#{pane_title},#{host}},,#{pane_title}}' \; \
    set-option assume-paste-time 0 \; set-option -w remain-on-exit off <<END || pv_tmux delete-buffer -b "$pv_nonce" 2>/dev/null
$([ "$pv_remote" ] && export PATH="$pv_path" PWD && export -p && echo 'cd "$PWD"')
$pv_settings$pv_tree$pv_launch$pv_warden$pv_pane
END
}

# tmux draws only the end of a burst, and nothing while the link is down, so the host's scrollback has gaps. tmux's
# history may replace it if that loses nothing. At its limit, tmux drops a tenth.
pv_may_replace_scrollback() {
  [ "$pv_fresh" ] || [ "$pv_shown" = "${pv_joined% *}" ] || return
  [ "$pv_history" -lt $((pv_limit * 9 / 10)) ] || [ "$pv_history" -ge "$pv_scrollback" ]
}

pv_program=$(command -v tmux) || pv_refuse tmux
pv_shell=$(command -v sh) || pv_shell=/bin/sh
eval "$pv_tree"
unset TMUX TMUX_PANE
pv_new_server= pv_running= pv_ended= pv_creations=0 pv_looks=0

if pv_look; then
  case $pv_purpose:$pv_ended in
    end:* | replace:* | open:?*)
      [ "$pv_running" ] && pv_end $pv_running 2>/dev/null
      pv_remove_if_ended
      pv_running=
  esac
fi
[ "$pv_purpose" = end ] && { pv_mark ended; exit; }

# Losing a race to create the session is as good as winning it.
until [ "$pv_running" ]; do
  if [ $pv_looks = 0 ] && [ ! "$pv_state" ] || ! pv_look; then
    case $pv_purpose in attach | rejoin) pv_mark ended; exit ;; esac
    [ $((pv_creations += 1)) -le 4 ] || pv_refuse server
    pv_create
  elif [ ! "$pv_running" ]; then
    [ $pv_looks -lt 2000 ] || pv_refuse server
    sleep 0.005
  fi
  pv_looks=$((pv_looks + 1))
done
# A server that was started here is still below this terminal's keeper.
[ "$pv_new_server" ] && [ ! "$pv_remote" ] && { pv_mark again; exit; }

pv_joined=$pv_running
# A new size moves lines between the screen and the history, so it comes before either is shown.
if [ "$pv_size" != "${pv_cols}x$pv_rows" ]; then
  pv_history=$(pv_tmux resize-window -t "$pv_target" -x "$pv_cols" -y "$pv_rows" \; \
    set-option -wu -t "$pv_target" window-size \; display-message -p -t "$pv_target" '#{history_size}') || pv_history=0
fi
stty opost onlcr
pv_mark running $pv_joined
if [ ! "$pv_fresh" ] && pv_may_replace_scrollback; then
  printf '\033[3J'
elif [ "$pv_purpose" = rejoin ]; then
  pv_history=0
fi
if [ "$pv_history" -gt 0 ]; then
  pv_tmux capture-pane -p -e -J -S - -E -1 -t "$pv_target"
  # tmux is about to clear the screen, so the history has to have scrolled off it.
  [ "$pv_ended" ] || awk -v rows="$pv_rows" 'BEGIN { printf "\033[m"; while (--rows > 0) print "" }'
fi
# tmux flushes the terminal as it takes it over, so all of the above must have arrived.
pv_mark attaching $pv_bound
read -r pv_answer
pv_came_late=$pv_ended
[ "$pv_ended" ] || pv_tmux attach-session -E -t "$pv_target" \; if-shell -F "$pv_has_ended" detach-client >/dev/null

if ! pv_look || [ "$pv_running" != "$pv_joined" ]; then
  pv_mark ended
elif [ "$pv_ended" ]; then
  # tmux clears the screen as it leaves, and may not have drawn the last output.
  pv_from=0 pv_erase=
  [ ! "$pv_came_late" ] && [ "$pv_history" -gt 0 ] && pv_may_replace_scrollback && pv_from=- pv_erase='\033[3J'
  pv_screen=$(pv_tmux capture-pane -p -e -J -S $pv_from -t "$pv_target")
  [ "$pv_screen" ] && printf "$pv_erase" && cat <<END && printf '\033[m'
$pv_screen
END
  [ "$pv_clients" -gt 1 ] || pv_remove_if_ended
  pv_mark ended $pv_ended
else
  exit 255
fi
