//! The sh text that runs at the far end. A short boot script travels as an argument, and reads the rest, with the
//! user's command and variables, from the terminal.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use super::keys::BOUND_ESCAPE;
use super::marks::Warden;
use crate::backend::environment::is_shell_name;
use crate::spec::{SessionId, SignalName, Size};

const TREE: &str = include_str!("sh/tree.sh");
const WARDEN: &str = include_str!("sh/warden.sh");
const CHECK: &str = include_str!("sh/check.sh");
const DIRECT: &str = include_str!("sh/direct.sh");
const TMUX: &str = include_str!("sh/tmux.sh");
const PANE: &str = include_str!("sh/pane.sh");

/// Names that some sh will not simply export.
const RESERVED: [&str; 9] = ["BASHOPTS", "EUID", "LINENO", "OPTIND", "PPID", "RANDOM", "SECONDS", "SHELLOPTS", "UID"];
/// How long an ending is kept in tmux for a host that is not attached. Only a link can be away for long.
const LINGER_SECONDS: (u32, u32) = (30, 24 * 60 * 60);

#[derive(Default)]
pub struct Program {
    /// The account's shell if absent.
    pub command: Option<String>,
    pub args: Vec<String>,
    pub cwd: Option<String>,
    /// `None` removes a variable.
    pub env: BTreeMap<String, Option<String>>,
    pub raw: bool,
    pub grace: Duration,
    pub keep_descendants: bool,
}

pub struct TmuxSession<'a> {
    pub server: &'a str,
    pub id: &'a SessionId,
    pub size: Size,
    pub remote: bool,
    /// How many lines the session's screen keeps.
    pub scrollback: usize,
    /// Whether that screen starts empty.
    pub fresh: bool,
    /// Otherwise, the program whose output is all that it holds.
    pub shown: Option<&'a Warden>,
}

/// What a terminal is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To join the program in tmux, or else start it.
    Open,
    /// To end it and start another.
    Replace,
    /// Only to join it.
    Attach,
    /// Only to join it, on a screen that has its history already.
    Rejoin,
    /// Only to end it.
    End,
}

/// It holds no single quote, `!`, newline or double backslash, so every login shell reads it alike in single quotes.
pub fn boot(nonce: &str, length: usize) -> String {
    [
        // A shell that the profile runs and waits for does not lead the terminal's session.
        r#"[ "${1:-$$}" = $$ ] || exit 0"#,
        &format!("pv_nonce={nonce}"),
        r#"pv_mark() { printf "\033]7770;%s;%s\007" $pv_nonce "$*"; }"#,
        "pv_refuse() { pv_mark refused $1; exit 1; }",
        "unset PTYVISOR_BOOT",
        "exec 0<&1",
        "pv_modes=$(command -p stty -g)",
        "command -p stty raw -echo -iexten || exit",
        "pv_mark ready",
        // What was typed at a prompt and not read must never run as a part of the script.
        r#"until [ "$pv_line" = $pv_nonce ]; do read -r pv_line || exit; done"#,
        "pv_mark listening",
        &format!(r#"eval "$(command -p head -c {length})""#),
    ]
    .join("; ")
}

/// The command line for the account's shell, which may be any: it runs `boot` after a login's profile.
/// The profile cannot eat the program's input. Its own is that command again, for a profile that ends in `exec zsh`.
/// csh takes `-l` only as its sole argument. `${IFS#??}` is a newline.
pub fn through_login_shell(boot: &str) -> String {
    let log_in = [
        r#"export PTYVISOR_BOOT="$1""#,
        "case $SHELL in *csh) set -- ;; *) set -- -l ;; esac",
        r#"set -- "${SHELL:-/bin/sh}" "$@" -c "$0""#,
        r#"eval "exec \"\$@\" <<END${IFS#??}\$0 $$ ${IFS#??}END""#,
    ]
    .join("; ");
    format!(r#"exec /bin/sh -c '{log_in}' 'exec sh -c "$PTYVISOR_BOOT" ptyvisor' '{boot}'"#)
}

pub fn direct(program: &Program, predecessor: Option<&Warden>, purpose: Purpose) -> String {
    let predecessor = predecessor.map_or_default(Warden::to_string);
    whole(&[&parts(program, &settings(program), purpose), &assign("predecessor", &predecessor), &code(DIRECT)])
}

pub fn tmux(program: &Program, session: &TmuxSession, purpose: Purpose) -> String {
    let linger = if session.remote { LINGER_SECONDS.1 } else { LINGER_SECONDS.0 };
    let settings = settings(program) + &assign("linger", &linger.to_string());
    whole(&[
        &parts(program, &settings, purpose),
        &assign("settings", &settings),
        &assign("pane", &code(PANE)),
        &assign("server", session.server),
        &assign("session", &session_name(session.id)),
        &assign("escape", BOUND_ESCAPE),
        &assign("cols", &session.size.cols.to_string()),
        &assign("rows", &session.size.rows.to_string()),
        &assign("remote", flag(session.remote)),
        &assign("scrollback", &session.scrollback.to_string()),
        &assign("fresh", flag(session.fresh)),
        &assign("shown", &session.shown.map_or_default(Warden::to_string)),
        &code(TMUX),
    ])
}

pub fn signal(warden: &Warden, SignalName(name): &SignalName) -> String {
    errand(&format!("pv_signal {warden} {} {}", name.trim_start_matches("SIG"), warden.program))
}

/// What an errand prints once it has got through.
pub const ARRIVED: &str = "ptyvisor-arrived";

pub fn end(warden: &Warden, grace: Duration) -> String {
    errand(&format!("pv_grace_ms={}; pv_end {warden}", grace.as_millis()))
}

fn errand(call: &str) -> String {
    whole(&[&code(TREE), "exec 2>/dev/null; echo ", ARRIVED, "\n", call, "\nexit\n"])
}

/// In braces, so that text which a lost link cuts short does not run.
fn whole(pieces: &[&str]) -> String {
    format!("{{\n{}}}\n", pieces.concat())
}

fn settings(program: &Program) -> String {
    assign("grace_ms", &program.grace.as_millis().to_string())
        + &assign("raw", flag(program.raw))
        + &assign("keep", flag(program.keep_descendants))
}

fn parts(program: &Program, settings: &str, purpose: Purpose) -> String {
    [
        settings,
        &assign("purpose", &format!("{purpose:?}").to_lowercase()),
        &assign("tree", &code(TREE)),
        &assign("warden", &code(WARDEN)),
        &assign("launch", &launch(program)),
        &code(CHECK),
    ]
    .concat()
}

/// Defines `pv_enter`, which takes on the directory and the variables, and `pv_exec`.
fn launch(program: &Program) -> String {
    let mut enter = String::from("PATH=$pv_path\n");
    if let Some(cwd) = &program.cwd {
        // The dot keeps `CDPATH` and a leading dash from meaning anything.
        let _ = writeln!(enter, "cd {}{} || return", if cwd.starts_with('/') { "" } else { "./" }, quote(cwd));
        enter.push_str("unset OLDPWD\n");
    }
    // What sh cannot export goes through `env -S`, which fetches a value from a variable and not from its arguments.
    let (mut removals, mut additions) = (String::new(), String::new());
    for (index, (name, value)) in program.env.iter().enumerate() {
        let for_env = || format!("'{}'", name.replace('\\', r"\\").replace('\'', r"\'"));
        let _ = match (value, is_exportable(name)) {
            (Some(value), true) => writeln!(enter, "export {name}={}", quote(value)),
            (None, true) => writeln!(enter, "unset {name}"),
            (Some(value), false) => writeln!(enter, "export pv_{index}={}", quote(value))
                .and(write!(removals, "-u pv_{index} "))
                .and(write!(additions, " {}=${{pv_{index}}}", for_env())),
            (None, false) => write!(removals, "-u {} ", for_env()),
        };
    }
    let via = match removals.is_empty() {
        true => String::new(),
        false => format!("/usr/bin/env -S {} ", quote(&format!("{removals}--{additions}"))),
    };
    let command = program.command.as_deref().map_or_else(|| "${SHELL:-/bin/sh}".into(), quote);
    let args: Vec<_> = program.args.iter().map(|arg| quote(arg)).collect();
    let args = args.join(" ");
    format!("pv_command={command}\npv_enter() {{\n{enter}}}\npv_exec() {{ exec {via}\"$pv_command\" {args}; }}\n")
}

fn is_exportable(name: &str) -> bool {
    is_shell_name(name) && !name.starts_with("pv_") && !RESERVED.contains(&name)
}

/// One to one, in characters that mean nothing to tmux, which would itself turn both `.` and `:` into `_`.
fn session_name(id: &SessionId) -> String {
    id.to_string().bytes().fold(String::from("ptyvisor-"), |mut name, byte| {
        let _ = match byte.is_ascii_alphanumeric() || byte == b'-' {
            true => name.write_char(byte.into()),
            false => write!(name, "_{byte:02x}"),
        };
        name
    })
}

/// A script without its comments and indentation.
fn code(script: &str) -> String {
    let lines =
        script.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with("# ") && *line != "#");
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn assign(name: &str, value: &str) -> String {
    format!("pv_{name}={}\n", quote(value))
}

fn flag(on: bool) -> &'static str {
    if on { "1" } else { "" }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
