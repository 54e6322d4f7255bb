//! A short-lived helper program. It runs like any other, so it takes no thread and does not outlive the host.

use std::future::poll_fn;
use std::path::Path;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::{Terminal, environment, local};
use crate::error::Failure;
use crate::event::Exit;
use crate::spec::{Host, Size};

const OUTPUT_LIMIT: usize = 4 * 1024 * 1024;

/// Where helpers run: `ssh`, `sh` and the login shell get the host's surroundings, not the program's.
#[derive(Clone)]
pub struct Workplace {
    pub host: Arc<Host>,
    pub binaries: Arc<Path>,
}

impl Workplace {
    /// What a helper leaves running on purpose, such as an ssh agent or a tmux server, is spared.
    pub async fn terminal(&self, argv: Vec<String>, size: Size, raw: bool) -> Result<Box<dyn Terminal>, Failure> {
        let mut argv = argv.into_iter();
        let program = local::Program {
            command: argv.next().unwrap_or_default(),
            args: argv.collect(),
            env: environment::inherited(&self.host),
            // A stop must get through even if that directory has gone since the start.
            cwd: self.host.cwd.clone().filter(|cwd| Path::new(cwd).is_dir()).unwrap_or_else(|| "/".into()),
            size,
            raw,
            grace: Duration::from_millis(500),
            keep_descendants: true,
            node_pty: Default::default(),
        };
        local::start(program, self.binaries.clone()).await
    }

    pub async fn errand(&self, argv: Vec<String>, input: String) -> Result<Errand, Failure> {
        let terminal = self.terminal(argv, Size::default(), true).await?;
        Ok(Errand { terminal, input: input.into_bytes(), output: Vec::new(), exit: None })
    }
}

/// Dropping it ends the program.
pub struct Errand {
    terminal: Box<dyn Terminal>,
    input: Vec<u8>,
    pub output: Vec<u8>,
    pub exit: Option<Exit>,
}

impl Errand {
    /// Runs until the output satisfies `enough` or the program has ended, and says whether it was the former.
    pub async fn until(&mut self, enough: impl Fn(&[u8]) -> bool) -> bool {
        while !enough(&self.output) {
            if self.exit.is_some() {
                return false;
            }
            poll_fn(|cx| {
                while !self.input.is_empty()
                    && let Poll::Ready(written) = self.terminal.poll_write(cx, &self.input)
                {
                    self.input.drain(..written);
                }
                if let Poll::Ready(exit) = self.terminal.poll_exit(cx, &mut self.output) {
                    self.exit = Some(exit);
                    return Poll::Ready(());
                }
                self.terminal.poll_read(cx, &mut self.output)
            })
            .await;
            if self.output.len() > OUTPUT_LIMIT {
                self.output.drain(..OUTPUT_LIMIT / 2);
            }
            tokio::task::yield_now().await;
        }
        true
    }

    /// Whether it succeeded.
    pub async fn finish(&mut self) -> bool {
        self.until(|_| false).await;
        self.exit.as_ref().is_some_and(|exit| exit.code == Some(0))
    }
}

/// The end of what a helper printed, for an error message.
pub fn last_words(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(&output[output.len().saturating_sub(400)..]).replace('\r', "");
    if text.trim().is_empty() { String::new() } else { format!(": {}", text.trim()) }
}
