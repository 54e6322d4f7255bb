//! What crosses a socket after the greeting: two lengths, that much JSON, and that many bytes.

use std::{io, mem};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio_util::codec::Decoder;

use crate::error::Failure;
use crate::protocol::{Command, Message, Request};

/// Rises with any change to what a frame may hold, a new field of a spec included.
pub const VERSION: u32 = 1;
const HEADER: usize = 8;
/// Bytes of this length are read into an allocation of their own, which JavaScript can then have without a copy.
pub const LARGE: usize = 16 << 10;
/// A header alone makes the reader set aside no more than this.
const MOST_RESERVED: usize = 2 << 20;

pub trait Frame: Serialize + DeserializeOwned {
    /// Of the JSON and the bytes together.
    const LIMIT: usize;

    /// Removes what travels outside the JSON.
    fn take_bytes(&mut self) -> Bytes;

    fn put_bytes(&mut self, bytes: Bytes) -> io::Result<()>;
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(clippy::large_enum_variant, reason = "the large one is the common one")]
pub enum ToDaemon {
    Request(Request),
    /// The answer to the oldest unanswered `Mark`.
    Taken,
    Shutdown,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(clippy::large_enum_variant, reason = "the large one is the common one")]
pub enum ToClient {
    Message(Message),
    /// Every session has sent `Joined`.
    Ready,
    /// Asks for `Taken` once the client has taken all that came before.
    Mark,
    /// The last frame, which says why.
    Goodbye(Failure),
}

impl Frame for ToDaemon {
    /// All the input that may wait for a process, and room for the rest of the request.
    const LIMIT: usize = 65 << 20;

    fn take_bytes(&mut self) -> Bytes {
        match self {
            // As JSON, a paste could be six times its size.
            Self::Request(Request { command: Command::Paste { text, .. }, .. }) => mem::take(text).into(),
            Self::Request(request) => mem::take(&mut request.bytes),
            _ => Bytes::new(),
        }
    }

    fn put_bytes(&mut self, bytes: Bytes) -> io::Result<()> {
        match self {
            Self::Request(Request { command: Command::Paste { text, .. }, .. }) => {
                *text = String::from_utf8(bytes.into()).map_err(|_| malformed("a paste is not UTF-8"))?;
            }
            Self::Request(request) => request.bytes = bytes,
            _ => {}
        }
        Ok(())
    }
}

impl Frame for ToClient {
    /// The snapshot of a long and wide scrollback is large.
    const LIMIT: usize = 1 << 30;

    fn take_bytes(&mut self) -> Bytes {
        if let Self::Message(message) = self { mem::take(&mut message.payload.bytes) } else { Bytes::new() }
    }

    fn put_bytes(&mut self, bytes: Bytes) -> io::Result<()> {
        if let Self::Message(message) = self {
            message.payload.bytes = bytes;
        }
        Ok(())
    }
}

/// Appends the frame and returns its size. One that is too large leaves `out` as it was.
pub fn encode<F: Frame>(mut frame: F, out: &mut BytesMut) -> io::Result<usize> {
    let (start, bytes) = (out.len(), frame.take_bytes());
    out.put_bytes(0, HEADER);
    let written = serde_json::to_writer(out.writer(), &frame).map_err(io::Error::from);
    let json = out.len() - start - HEADER;
    written.and_then(|()| size_within_limit::<F>(json, bytes.len())).inspect_err(|_| out.truncate(start))?;
    let mut header = &mut out[start..];
    header.put_u32_le(json as u32);
    header.put_u32_le(bytes.len() as u32);
    out.extend_from_slice(&bytes);
    Ok(out.len() - start)
}

pub struct Frames<F> {
    /// A frame whose JSON has been read, and how many bytes it has besides.
    begun: Option<(F, usize)>,
}

impl<F> Default for Frames<F> {
    fn default() -> Self {
        Self { begun: None }
    }
}

impl<F: Frame> Decoder for Frames<F> {
    type Item = F;
    type Error = io::Error;

    fn decode(&mut self, received: &mut BytesMut) -> io::Result<Option<F>> {
        if self.begun.is_none() {
            self.begun = begin(received)?;
        }
        let Some((mut frame, length)) = self.begun.take_if(|(_, length)| has_arrived(*length, received)) else {
            return Ok(None);
        };
        frame.put_bytes(if length >= LARGE && length == received.len() {
            mem::replace(received, BytesMut::with_capacity(LARGE)).freeze()
        } else {
            Bytes::copy_from_slice(&received.split_to(length))
        })?;
        Ok(Some(frame))
    }
}

fn begin<F: Frame>(received: &mut BytesMut) -> io::Result<Option<(F, usize)>> {
    let Some(mut header) = received.get(..HEADER) else { return Ok(None) };
    let (json, bytes) = (header.get_u32_le() as usize, header.get_u32_le() as usize);
    size_within_limit::<F>(json, bytes)?;
    if !has_arrived(HEADER + json, received) {
        return Ok(None);
    }
    // Serde's own words may quote a value, and a value may be a secret.
    let frame = serde_json::from_slice(&received[HEADER..HEADER + json])
        .map_err(|error| malformed(format!("its JSON is wrong at byte {}", error.column())))?;
    received.advance(HEADER + json);
    if json + bytes >= LARGE {
        let mut own = BytesMut::with_capacity(bytes.clamp(LARGE, MOST_RESERVED));
        own.extend_from_slice(received);
        *received = own;
    }
    Ok(Some((frame, bytes)))
}

/// Makes room for what has not.
fn has_arrived(length: usize, received: &mut BytesMut) -> bool {
    let missing = length.saturating_sub(received.len());
    received.reserve(missing.min(MOST_RESERVED));
    missing == 0
}

fn size_within_limit<F: Frame>(json: usize, bytes: usize) -> io::Result<usize> {
    match json.saturating_add(bytes) {
        size if size <= F::LIMIT => Ok(size),
        size => Err(malformed(format!("{size} bytes are over the limit of {} MiB a message", F::LIMIT >> 20))),
    }
}

fn malformed(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.into())
}
