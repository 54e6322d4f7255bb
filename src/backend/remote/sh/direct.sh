# Runs the program on the terminal that sshd made.

pv_announce() { pv_mark running $$ "$pv_nonce" "$1"; }
pv_report() { pv_mark ended "$@"; }

eval "$pv_tree$pv_launch$pv_warden"
trap : HUP
[ "$pv_predecessor" ] && pv_end $pv_predecessor 2>/dev/null
[ "$pv_purpose" = end ] && { pv_mark ended; exit; }
pv_check_launch
[ "$pv_raw" ] || stty "$pv_modes"
pv_polls=1
pv_warden
