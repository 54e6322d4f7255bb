//! Which file a command names. `CreateProcess` would search the host's PATH, and only for `.exe`.

use std::path::{Path, PathBuf};

/// In the order of the default PATHEXT. Its other kinds are documents, which only a shell opens.
const RUNNABLE: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

/// The child's own surroundings.
pub struct Search<'a> {
    pub cwd: &'a Path,
    pub path: &'a str,
    pub pathext: Option<&'a str>,
}

impl Search<'_> {
    /// Unlike `cmd`, this does not look for a bare name in `cwd`, where a cloned repository could have put its own.
    pub fn find(&self, command: &str, is_file: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let mut names: Vec<String> = match has_extension(command, &RUNNABLE) {
            true => vec![command.into()],
            false => self.extensions().iter().map(|extension| format!("{command}{extension}")).collect(),
        };
        let folders = if is_path(command) {
            // Last, because npm puts a POSIX script with no extension beside each of its shims.
            names.push(command.into());
            vec![self.cwd.into()]
        } else {
            self.folders()
        };
        folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find(|file| is_file(file))
    }

    fn extensions(&self) -> Vec<&'static str> {
        let runnable = |listed: &str| RUNNABLE.into_iter().find(|known| known.eq_ignore_ascii_case(listed.trim()));
        let listed: Vec<_> = self.pathext.unwrap_or_default().split(';').filter_map(runnable).collect();
        if listed.is_empty() { RUNNABLE.into() } else { listed }
    }

    /// An entry may be quoted, and then hold a semicolon.
    fn folders(&self) -> Vec<PathBuf> {
        let mut in_quotes = false;
        let entries = self.path.split(|c| {
            in_quotes ^= c == '"';
            c == ';' && !in_quotes
        });
        let entries = entries.map(|entry| entry.replace('"', "")).filter(|entry| !entry.is_empty());
        entries.map(|entry| self.cwd.join(entry)).collect()
    }
}

pub fn is_path(command: &str) -> bool {
    command.contains(['\\', '/', ':'])
}

pub fn is_batch_file(file: &str) -> bool {
    has_extension(file, &[".bat", ".cmd"])
}

fn has_extension(file: &str, extensions: &[&str]) -> bool {
    // Windows drops these from the end of a name, so `a.cmd. ` is a batch file too.
    let name = file.trim_end_matches(['.', ' ']).to_ascii_lowercase();
    extensions.iter().any(|extension| name.ends_with(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(command: &str, path: &str, pathext: Option<&str>, files: &[&str]) -> Option<String> {
        let is_file = |file: &Path| files.iter().any(|known| Path::new(known) == file);
        let found = Search { cwd: Path::new("/cwd"), path, pathext }.find(command, is_file)?;
        Some(found.to_str()?.replace('\\', "/"))
    }

    #[test]
    fn finds_the_shim_among_the_files_that_npm_installs() {
        let files = ["/npm/agent", "/npm/agent.ps1", "/npm/agent.cmd"];
        assert_eq!(find("agent", "/npm", Some(".PS1;.EXE;.CMD"), &files).unwrap(), "/npm/agent.cmd");
        assert_eq!(find("/npm/agent", "", None, &files).unwrap(), "/npm/agent.cmd");
        assert_eq!(find("agent", "/npm", None, &files[..2]), None);
    }

    #[test]
    fn the_order_of_path_counts_first_and_then_that_of_pathext() {
        let files = ["/one/a.cmd", "/two/a.exe", "/two/a.cmd"];
        assert_eq!(find("a", "/one;/two", None, &files).unwrap(), "/one/a.cmd");
        assert_eq!(find("a", "/two;/one", None, &files).unwrap(), "/two/a.exe");
        assert_eq!(find("a", "/two;/one", Some(".CMD;.EXE"), &files).unwrap(), "/two/a.cmd");
        assert_eq!(find("a.exe", "/one;/two", Some(".CMD"), &files).unwrap(), "/two/a.exe");
    }

    #[test]
    fn a_dot_in_a_name_is_no_extension() {
        assert_eq!(find("python3.12", "/bin", None, &["/bin/python3.12.exe"]).unwrap(), "/bin/python3.12.exe");
    }

    #[test]
    fn only_a_path_reaches_into_the_cwd() {
        assert_eq!(find("git", ";/bin;;", None, &["/cwd/git.exe"]), None);
        assert_eq!(find("tools/git", "/bin", None, &["/cwd/tools/git.exe"]).unwrap(), "/cwd/tools/git.exe");
        assert_eq!(find("tools/git", "/bin", None, &["/bin/tools/git.exe"]), None);
    }

    #[test]
    fn entries_may_be_quoted() {
        assert_eq!(find("a", r#"/one;"/x;y z";/two"#, None, &["/x;y z/a.exe"]).unwrap(), "/x;y z/a.exe");
    }

    #[test]
    fn no_spelling_hides_a_batch_file() {
        assert!(["a.cmd", "A.BAT", "a.Cmd. .", "a.exe.bat "].into_iter().all(is_batch_file));
        assert!(!["a.cmd.exe", "cmd", "acmd"].into_iter().any(is_batch_file));
    }
}
