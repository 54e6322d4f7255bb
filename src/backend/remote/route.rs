//! The way to the machine where the program runs, and errands sent along it beside the terminal.

use std::time::Duration;

use memchr::memmem;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{script, ssh};
use crate::backend::Terminal;
use crate::backend::errand::{Errand, Workplace};
use crate::error::Failure;
use crate::spec::Size;

/// How long an errand gets to reach the far end.
pub const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Route {
    pub place: Workplace,
    /// Absent for this machine.
    pub ssh: Option<ssh::Client>,
}

impl Route {
    /// A terminal whose far end waits for a script of this length.
    pub async fn terminal(
        &self,
        nonce: &str,
        length: usize,
        size: Size,
        may_prompt: bool,
    ) -> Result<Box<dyn Terminal>, Failure> {
        let boot = script::boot(nonce, length);
        let argv = match &self.ssh {
            Some(client) => client.terminal(&script::through_login_shell(&boot), may_prompt),
            None => local_sh(&boot),
        };
        #[cfg(target_os = "linux")]
        if self.ssh.is_some()
            && let Some(pipe) = ssh::private_path(&format!("{nonce}-output")).and_then(super::piped::Pipe::new)
        {
            let terminal = self.place.terminal([pipe.redirection(), argv].concat(), size, false).await?;
            return Ok(pipe.beside(terminal));
        }
        // Not raw: ssh's prompts read lines, and the remote terminal copies this one's modes.
        self.place.terminal(argv, size, false).await
    }

    /// The errand, once it runs at the far end.
    pub async fn send(&self, script: String) -> Option<Errand> {
        let mut errand = match &self.ssh {
            Some(client) => self.place.errand(client.errand(), script).await.ok()?,
            None => self.place.errand(local_sh(&script), String::new()).await.ok()?,
        };
        let arrival = errand.until(|output| memmem::find(output, script::ARRIVED.as_bytes()).is_some());
        timeout(PATIENCE, arrival).await.ok()?.then_some(errand)
    }
}

fn local_sh(script: &str) -> Vec<String> {
    ["/bin/sh", "-c", script, "ptyvisor"].map(String::from).into()
}

/// Runs errands one after the other, so that signals arrive in order. Dropping it ends them.
pub struct Courier {
    scripts: mpsc::UnboundedSender<String>,
    task: JoinHandle<()>,
}

impl Courier {
    pub fn new(route: Route) -> Self {
        let (scripts, mut waiting) = mpsc::unbounded_channel();
        let task = tokio::spawn(async move {
            while let Some(script) = waiting.recv().await {
                match route.send(script).await {
                    Some(mut errand) => drop(timeout(PATIENCE, errand.finish()).await),
                    None => tracing::warn!("a signal did not reach the far end"),
                }
            }
        });
        Self { scripts, task }
    }

    pub fn send(&self, script: String) {
        let _ = self.scripts.send(script);
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        self.task.abort();
    }
}
