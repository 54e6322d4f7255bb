//! The input that waits for one process.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes, BytesMut};
use tokio::time::{Sleep, sleep};

use super::mailbox::ClientId;
use crate::backend::{PAUSE_BEFORE_ENTER, Terminal};
use crate::protocol::Call;

/// Small writes are joined up to this size, so that the queue costs little more than its bytes.
const JOIN_LIMIT: usize = 16 * 1024;
/// A program that asks and never reads gets no answers beyond these.
const UNREAD_ANSWERS: usize = 1024 * 1024;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// Whom to tell when an entry leaves the queue.
#[derive(Clone, Copy)]
pub struct Receipt {
    pub client: ClientId,
    /// Counted against the client's limit.
    pub bytes: usize,
    pub reply: Option<Call>,
}

enum Content {
    Bytes(BytesMut),
    /// Whether to bracket it is decided when its turn comes.
    Paste {
        text: String,
        mode_asked: bool,
    },
    /// Until the program has read what came before, and a moment longer.
    Gap(Option<Pin<Box<Sleep>>>),
}

pub enum Progress {
    /// An entry has been written whole. Answers to queries have no receipt.
    Written(Option<Receipt>),
    /// Call [`Input::set_paste_mode`] to go on.
    NeedsPasteMode,
}

#[derive(Default)]
pub struct Input {
    entries: VecDeque<(Content, Option<Receipt>)>,
    answer_bytes: usize,
}

impl Input {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn push(&mut self, client: ClientId, bytes: Bytes) {
        match self.entries.back_mut() {
            Some((Content::Bytes(last), Some(receipt)))
                if receipt.client == client && receipt.reply.is_none() && receipt.bytes + bytes.len() <= JOIN_LIMIT =>
            {
                last.extend_from_slice(&bytes);
                receipt.bytes += bytes.len();
            }
            _ => {
                let receipt = Receipt { client, bytes: bytes.len(), reply: None };
                self.entries.push_back((Content::Bytes(bytes.into()), Some(receipt)));
            }
        }
    }

    pub fn push_paste(&mut self, text: String, submit: bool, receipt: Receipt) {
        self.entries.push_back((Content::Paste { text, mode_asked: false }, None));
        if submit {
            self.entries.push_back((Content::Gap(None), None));
        }
        self.entries.push_back((Content::Bytes(if submit { "\r" } else { "" }.into()), Some(receipt)));
    }

    pub fn push_answers(&mut self, answers: &[u8]) {
        if self.answer_bytes < UNREAD_ANSWERS {
            self.answer_bytes += answers.len() + size_of::<(Content, Option<Receipt>)>();
            self.entries.push_back((Content::Bytes(answers.into()), None));
        }
    }

    pub fn set_paste_mode(&mut self, bracketed: bool) {
        if let Some((content, _)) = self.entries.front_mut()
            && let Content::Paste { text, .. } = content
        {
            *content = Content::Bytes(as_pasted(text, bracketed));
        }
    }

    pub fn into_receipts(self) -> impl Iterator<Item = Receipt> {
        self.entries.into_iter().filter_map(|(_, receipt)| receipt)
    }

    pub fn poll(&mut self, cx: &mut Context, terminal: &mut dyn Terminal) -> Poll<Progress> {
        let Some((content, _)) = self.entries.front_mut() else { return Poll::Pending };
        match content {
            Content::Bytes(bytes) => {
                while !bytes.is_empty() {
                    let written = ready!(terminal.poll_write(cx, bytes));
                    bytes.advance(written);
                }
            }
            Content::Paste { mode_asked: true, .. } => return Poll::Pending,
            Content::Paste { mode_asked, .. } => {
                *mode_asked = true;
                return Poll::Ready(Progress::NeedsPasteMode);
            }
            Content::Gap(pause) => {
                if pause.is_none() {
                    ready!(terminal.poll_input_read(cx));
                }
                ready!(pause.get_or_insert_with(|| Box::pin(sleep(PAUSE_BEFORE_ENTER))).as_mut().poll(cx));
            }
        }
        let receipt = self.entries.pop_front().and_then(|(_, receipt)| receipt);
        if self.entries.is_empty() {
            self.answer_bytes = 0;
        }
        Poll::Ready(Progress::Written(receipt))
    }
}

/// What a terminal sends for pasted text: Enter for each line ending, and no marker that could end the paste early.
fn as_pasted(text: &str, bracketed: bool) -> BytesMut {
    let mut pasted = BytesMut::with_capacity(text.len());
    for byte in text.replace("\r\n", "\n").bytes() {
        pasted.extend_from_slice(&[if byte == b'\n' { b'\r' } else { byte }]);
        // Removing as we go also catches a marker that the removal of another one forms.
        if byte == b'~' && (pasted.ends_with(PASTE_START) || pasted.ends_with(PASTE_END)) {
            pasted.truncate(pasted.len() - PASTE_END.len());
        }
    }
    if bracketed { Bytes::from([PASTE_START, &pasted, PASTE_END].concat()).into() } else { pasted }
}
