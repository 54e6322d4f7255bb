# Refuses a launch that cannot work, which would otherwise look like the program's own exit.

pv_check_launch() {
  pv_fault=$(pv_find_fault 2>/dev/null)
  [ -z "$pv_fault" ] || pv_refuse "$pv_fault"
}

pv_find_fault() {
  eval "$pv_launch"
  pv_enter || { echo cwd; return; }
  case $pv_command in
    */*) pv_file=$pv_command ;;
    *) pv_file=$(command -v -- "$pv_command") || { echo command; return; } ;;
  esac
  # The name of a builtin hides the program's file.
  case $pv_file in */*) ;; *) return ;; esac
  [ -e "$pv_file" ] || { echo command; return; }
  [ -f "$pv_file" ] && [ -x "$pv_file" ] || { echo mode; return; }
  unset IFS
  read -r pv_first pv_rest <"$pv_file"
  case $pv_first in '#!/'*) [ -x "${pv_first#??}" ] || echo interpreter ;; esac
}
