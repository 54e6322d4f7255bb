//! `baseEnv: 'login'`: the variables that the user's own terminal has, for an app that was started from a desktop.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use memchr::memmem;
use tokio::time::timeout;

use super::errand::{Workplace, last_words};
use super::{environment, local};
use crate::error::Failure;
use crate::spec::Host;

const PATIENCE: Duration = Duration::from_secs(10);
const BEGIN: &str = "<ptyvisor-environment>";
const END: &str = "</ptyvisor-environment>";
/// It holds neither of those, since a profile may print its input.
const PRINT: &str = concat!(
    r#"exec /bin/sh -c 'stty raw <&1; printf "<%s>" "$0"; /usr/bin/env -0 && printf "</%s>" "$0"'"#,
    " ptyvisor-environment"
);
/// These describe the shell that was asked.
const TRANSIENT: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// What the start-up files set and remove. The rest still comes from the host, as it is at each start.
type Changes = Arc<BTreeMap<String, Option<String>>>;
type Answer = Shared<BoxFuture<'static, Result<Changes, Failure>>>;

/// The host as a login shell would leave it. On Windows a desktop app has those variables already.
pub async fn host(place: &Workplace) -> Result<Arc<Host>, Failure> {
    if cfg!(windows) {
        return Ok(place.host.clone());
    }
    let changes = answer(place).await?;
    let unchanged = place.host.variables().filter(|(name, _)| !changes.contains_key(*name));
    let changed = changes.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_deref()?)));
    let env = unchanged.chain(changed).flat_map(|(name, value)| [name, "=", value, "\0"]).collect();
    Ok(Arc::new(Host { env, cwd: place.host.cwd.clone() }))
}

/// Each shell is asked once, however many starts wait for it, and again only after a failure.
fn answer(place: &Workplace) -> Answer {
    static ANSWERS: Mutex<BTreeMap<(String, Option<String>), Answer>> = Mutex::new(BTreeMap::new());
    let shell = local::default_shell(&place.host);
    let key = (shell.clone(), place.host.variable("HOME").map(String::from));
    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(answer) = answers.get(&key).filter(|answer| !matches!(answer.peek(), Some(Err(_)))) {
        return answer.clone();
    }
    let answer = ask(shell, place.clone()).boxed().shared();
    // It goes on even if the start that wanted it is cancelled.
    tokio::spawn(answer.clone());
    answers.insert(key, answer.clone());
    answer
}

async fn ask(shell: String, place: Workplace) -> Result<Changes, Failure> {
    // Interactive, because version managers put themselves on the PATH in files that only such shells read.
    let flags = if shell.ends_with("csh") { "-i" } else { "-i -l" };
    // Its input is the command again, for a profile that ends in `exec zsh`.
    let argv = ["/bin/sh", "-c", &format!("exec \"$0\" {flags} -c \"$1\" <<END\n$1\nEND"), &shell, PRINT];
    let mut errand = place.errand(argv.map(String::from).into(), String::new()).await?;

    let answered = timeout(PATIENCE, errand.until(|output| memmem::rfind(output, END.as_bytes()).is_some())).await;
    let text = String::from_utf8_lossy(&errand.output);
    let Some((_, env)) = text.rsplit_once(END).and_then(|(text, _)| text.rsplit_once(BEGIN)) else {
        let (code, what) = match answered {
            Err(_) => ("ETIMEDOUT", "did not give its environment within 10 s"),
            Ok(_) => ("ERR_LOGIN_SHELL", "ended without giving its environment"),
        };
        let message = format!("The login shell {shell} {what}{}", last_words(&errand.output));
        return Err(Failure::new(code, message).at(shell));
    };

    let before: BTreeMap<_, _> = environment::inherited(&place.host).into_iter().collect();
    let login = Host { env: env.into(), cwd: None };
    let after: BTreeMap<_, _> = login.variables().collect();
    let set = after.iter().filter(|&(&name, &value)| before.get(name).is_none_or(|old| old != value));
    let removed = before.keys().filter(|name| !after.contains_key(name.as_str()) && environment::is_shell_name(name));
    let mut changes: BTreeMap<_, _> = removed.map(|name| (name.clone(), None)).collect();
    changes.extend(set.map(|(&name, &value)| (name.to_owned(), Some(value.to_owned()))));
    changes.retain(|name, _| !TRANSIENT.contains(&name.as_str()));
    Ok(Arc::new(changes))
}
