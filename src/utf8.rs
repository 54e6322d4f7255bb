//! Where bytes may be cut without cutting a character.

/// How many bytes at the end are the valid start of a UTF-8 character.
pub fn unfinished_character(bytes: &[u8]) -> usize {
    let is_unfinished =
        |tail| str::from_utf8(tail).is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none());
    (1..=bytes.len().min(3)).find(|length| is_unfinished(&bytes[bytes.len() - length..])).unwrap_or(0)
}
