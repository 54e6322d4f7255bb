# Runs the program in a tmux pane, and leaves word of it in the session's options.

pv_tmux() { "$pv_program" -S "$pv_socket" "$@"; }
pv_announce() { pv_tmux set-option -t "$pv_pane" @ptyvisor "$$ $pv_nonce $1"; }

pv_report() {
  # tmux answers this query only after it has read all that the program wrote.
  stty -icanon -echo min 0 time 20 <&3 && printf '\033[c' && dd bs=4096 count=1 <&3 >/dev/null
  pv_tmux set-option -t "$pv_pane" -F @ptyvisor-clients '#{session_attached}' \; \
    set-option -t "$pv_pane" @ptyvisor-ended "$*" \; detach-client -s "$pv_pane"
}

[ "$pv_raw" ] && stty raw -echo -iexten
pv_polls=
pv_warden
# The session stays for whoever comes to collect the ending.
exec sleep "$pv_linger"
