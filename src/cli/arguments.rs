//! The command line. The comments on its fields are the help.

use clap::{Args, Parser, Subcommand};
use ptyvisor::spec::{Name, SessionId};

use super::attach::DetachKey;

const EXAMPLES_AND_CODES: &str = "\
Examples:
  ptyvisor run build --restart on-failure -- npm run watch
  ptyvisor --name my-app ls
  ptyvisor send agent --submit 'Fix the failing test'

Exit codes:
  0         done
  1         failed
  2         wrong arguments
  3         no such session
  4         the daemon cannot be reached, or was lost
  126, 127  the program cannot be run, or was not found
  `run --wait` and `attach` end with the program's own code, or 128 plus its signal.";

/// Terminal sessions that outlive the app that opened them
#[derive(Parser)]
#[command(name = "ptyvisor", version, after_help = EXAMPLES_AND_CODES)]
pub struct Arguments {
    /// The daemon, by the name that its app gave it [default: default]
    #[arg(long, global = true, value_parser = name, display_order = 100)]
    pub name: Option<Name>,
    /// The daemon, by the path of its socket [env: PTYVISOR_SOCKET]
    #[arg(long, global = true, value_parser = name, value_name = "PATH", display_order = 101)]
    pub socket: Option<Name>,
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// List the sessions
    Ls {
        /// Print a JSON array, with metadata and last exits
        #[arg(long)]
        json: bool,
    },
    /// Start a program under an id, unless one is already running there
    Run(Run),
    /// Show a session in this terminal, and type into it
    Attach {
        #[command(flatten)]
        session: Session,
        #[command(flatten)]
        keys: Keys,
    },
    /// Print a session's screen as plain text
    Text {
        #[command(flatten)]
        session: Session,
        /// Include the lines that have scrolled away
        #[arg(long)]
        scrollback: bool,
    },
    /// Type text into a session
    Send {
        #[command(flatten)]
        session: Session,
        /// Sent as it is [default: standard input]
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
        /// Send it as a paste, and press Enter
        #[arg(long)]
        submit: bool,
    },
    /// Replace a session's process
    Restart {
        #[command(flatten)]
        session: Session,
        /// Resume the conversation, rather than start fresh
        #[arg(long)]
        resume: bool,
    },
    /// End a session's process, and keep its screen
    Stop(Session),
    /// End a session's process, and forget the session
    Close(Session),
    /// Close every session, and end the daemon
    Shutdown,
    /// Be the daemon, in the foreground. It is otherwise started on demand
    Daemon {
        #[arg(long, hide = true)]
        detach: bool,
    },
}

#[derive(Args)]
pub struct Session {
    /// The session's id
    #[arg(value_parser = id)]
    pub id: SessionId,
}

#[derive(Args)]
pub struct Keys {
    /// The key that leaves the session running and returns to this terminal
    #[arg(long, default_value = "ctrl-]", value_name = "KEY")]
    pub detach_key: DetachKey,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub session: Session,
    /// The program and its arguments, which no shell parses [default: your shell]
    #[arg(last = true)]
    pub command: Vec<String>,
    /// Where it runs [default: here]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<String>,
    /// When to replace a process that has ended
    #[arg(long, value_name = "WHEN", default_value = "never", value_parser = ["never", "on-failure", "always"])]
    pub restart: String,
    /// The terminal's width [default: 80]
    #[arg(long)]
    pub cols: Option<u32>,
    /// The terminal's height [default: 24]
    #[arg(long)]
    pub rows: Option<u32>,
    /// Stay until the session has ended, and exit with the program's code
    #[arg(long)]
    pub wait: bool,
    /// Attach to it at once
    #[arg(long, conflicts_with_all = ["wait", "cols", "rows"])]
    pub attach: bool,
    #[command(flatten)]
    pub keys: Keys,
}

fn name(text: &str) -> serde_json::Result<Name> {
    serde_json::from_value(text.into())
}

fn id(text: &str) -> serde_json::Result<SessionId> {
    serde_json::from_value(text.into())
}
