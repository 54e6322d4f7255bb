//! Windows gives a program one string, which the program splits. These make strings that split as intended.

use crate::error::Failure;

/// `cmd.exe` has no escape for `%` inside quotes. It expands a line only once, though, so a variable can carry one.
pub const PERCENT_VARIABLE: (&str, &str) = ("PTYVISOR_PERCENT", "%");
const PERCENT: &str = "%PTYVISOR_PERCENT%";

/// In UTF-16 units.
const PROGRAM_LIMIT: usize = 32_766;
const CMD_LIMIT: usize = 8191;

#[derive(Clone, Copy)]
pub enum Arguments<'a> {
    List(&'a [String]),
    /// The caller has done the quoting, as node-pty lets it.
    Line(&'a str),
}

/// For a program that splits its line as the C runtime does, which nearly all do.
pub fn for_program(file: &str, args: Arguments) -> Result<String, Failure> {
    let word = |arg: &str| match arg.is_empty() || arg.contains([' ', '\t', '\n', '\x0b', '"']) {
        true => quoted(arg, "\\\""),
        false => arg.into(),
    };
    within(PROGRAM_LIMIT, joined(file, args, word), file)
}

/// For a batch file, which `cmd` runs. No listed argument can start a command or read a variable, either here or
/// where the file hands on `%*`. The environment must hold [`PERCENT_VARIABLE`] if the line has a `%`.
pub fn for_batch_file(cmd: &str, file: &str, args: Arguments) -> Result<String, Failure> {
    if let Arguments::List(args) = args
        && let Some(index) = args.iter().position(|arg| arg.contains(['\r', '\n', '\x1a']))
    {
        let message = format!(
            "Cannot pass args[{index}] to the batch file {file}: cmd.exe would cut it at its line break or Ctrl-Z. \
             Run the program that the batch file starts, or send the text as input"
        );
        return Err(Failure::new("EINVAL", message).at(file));
    }
    // Batch files compare `%1` with bare words, so those stay bare.
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "+-./:@\\_".contains(c);
    let word = |arg: &str| match !arg.is_empty() && arg.chars().all(is_bare) {
        true => arg.into(),
        // `cmd` does not know `\"`: it would take the rest of the argument to be outside the quotes.
        false => quoted(arg, "\"\"").replace('%', PERCENT),
    };
    let command = joined(&file.replace('%', PERCENT), args, word);
    // No AutoRun commands, no `!variable!`, and exactly the outer quotes are removed, whatever the registry says.
    within(CMD_LIMIT, format!("\"{cmd}\" /d /e:on /v:off /s /c \"{command}\""), file)
}

fn joined(file: &str, args: Arguments, word: impl Fn(&str) -> String) -> String {
    match args {
        Arguments::List(args) => args.iter().fold(format!("\"{file}\""), |line, arg| line + " " + &word(arg)),
        Arguments::Line(line) => format!("\"{file}\" {line}"),
    }
}

/// Backslashes count double before a quote, and only there.
fn quoted(arg: &str, quote: &str) -> String {
    let doubling_final_backslashes = |part: &str| [part, &part[part.trim_end_matches('\\').len()..]].concat();
    format!("\"{}\"", arg.split('"').map(doubling_final_backslashes).collect::<Vec<_>>().join(quote))
}

fn within(limit: usize, line: String, file: &str) -> Result<String, Failure> {
    match line.encode_utf16().count() {
        length if length <= limit => Ok(line),
        length => {
            let message = format!("The command line of {file} has {length} characters, and Windows takes {limit}");
            Err(Failure::new("E2BIG", message).at(file))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::Arguments::{Line, List};
    use super::*;

    fn strings(words: &[&str]) -> Vec<String> {
        words.iter().map(|&word| word.into()).collect()
    }

    /// The rules of Microsoft's "Parsing C command-line arguments".
    fn split(line: &str) -> Vec<String> {
        let (mut args, mut arg, mut in_quotes) = (Vec::new(), None::<String>, false);
        let mut rest = line.chars().peekable();
        while let Some(c) = rest.next() {
            if matches!(c, ' ' | '\t') && !in_quotes {
                args.extend(arg.take());
                continue;
            }
            let arg = arg.get_or_insert_default();
            match c {
                '"' if in_quotes && rest.next_if_eq(&'"').is_some() => arg.push('"'),
                '"' => in_quotes = !in_quotes,
                '\\' => {
                    let count = 1 + iter::from_fn(|| rest.next_if_eq(&'\\')).count();
                    let before_quote = rest.peek() == Some(&'"');
                    arg.push_str(&"\\".repeat(if before_quote { count / 2 } else { count }));
                    arg.extend(rest.next_if(|_| before_quote && count % 2 == 1));
                }
                _ => arg.push(c),
            }
        }
        args.into_iter().chain(arg).collect()
    }

    fn awkward_arguments(seed: u64) -> Vec<String> {
        const PIECES: [&str; 18] =
            ["a", "é", " ", "\t", "\"", "\\", "%", "%PATH%", "!", "^", "&", "|", "<", ">", "(", ")", ",", "="];
        let mut random = fastrand::Rng::with_seed(seed);
        (0..3).map(|_| (0..random.usize(..6)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()).collect()
    }

    #[test]
    fn a_program_gets_its_arguments_back() {
        for args in (0..5000).map(awkward_arguments) {
            let line = for_program(r"C:\Program Files\a.exe", List(&args)).unwrap();
            assert_eq!(split(&line), [strings(&[r"C:\Program Files\a.exe"]), args].concat(), "{line}");
        }
    }

    #[test]
    fn a_shim_hands_on_its_arguments_and_cmd_finds_nothing_to_obey() {
        for args in (0..5000).map(awkward_arguments) {
            let line = for_batch_file("cmd.exe", r"C:\R&D 100%\a.cmd", List(&args)).unwrap();
            let command = line.split_once("/c \"").unwrap().1.strip_suffix('"').unwrap();
            let expand = |(index, part)| match index % 2 {
                0 => part,
                _ if part == PERCENT_VARIABLE.0 => PERCENT_VARIABLE.1,
                _ => panic!("{line} reads the variable {part}"),
            };
            let command: String = command.split('%').enumerate().map(expand).collect();
            let unquoted: String = command.split('"').step_by(2).collect();
            assert!(!unquoted.contains(['&', '|', '<', '>', '^', '(', ')', ',', '=']), "{line}");
            assert_eq!(split(&command), [strings(&[r"C:\R&D 100%\a.cmd"]), args].concat(), "{line}");
        }
    }

    #[test]
    fn plain_words_stay_bare() {
        let args = strings(&["--resume", r"C:\work\", ""]);
        assert_eq!(for_program("a.exe", List(&args)).unwrap(), r#""a.exe" --resume C:\work\ """#);
        assert!(
            for_batch_file("cmd.exe", "a.cmd", List(&args)).unwrap().ends_with(r#"/c ""a.cmd" --resume C:\work\ """"#)
        );
    }

    #[test]
    fn a_ready_line_is_left_alone() {
        assert_eq!(for_program("a.exe", Line(r#"/c "x" %y%"#)).unwrap(), r#""a.exe" /c "x" %y%"#);
    }

    #[test]
    fn a_batch_file_is_refused_a_line_break() {
        for arg in ["a\nb", "a\rb", "a\x1ab"] {
            let failure = for_batch_file("cmd.exe", "a.cmd", List(&strings(&["ok", arg]))).unwrap_err();
            assert_eq!(failure.code, "EINVAL");
            assert!(failure.message.contains("args[1]"), "{failure}");
        }
    }

    #[test]
    fn a_line_that_windows_would_cut_is_refused() {
        assert!(for_program("a", List(&["é".repeat(32_762)])).is_ok());
        assert_eq!(for_program("a", List(&["é".repeat(32_763)])).unwrap_err().code, "E2BIG");
        assert_eq!(for_batch_file("cmd.exe", "a.cmd", List(&["x".repeat(8191)])).unwrap_err().code, "E2BIG");
    }
}
