//! The decoder, fuzzed. `PTYVISOR_FUZZ_ROUNDS` makes the run longer.

use bytes::{Bytes, BytesMut};
use fastrand::Rng;
use serde_json::{Value, json};
use tokio_util::codec::Decoder;

use super::frame::{Frame, Frames, LARGE, ToClient, ToDaemon, encode};

fn requests() -> Vec<Value> {
    let host = json!({ "cwd": "/", "env": "A=é\0" });
    let spec = json!({
        "command": "sh", "args": ["-c", "\"x\""], "env": { "A": null, "B": "1" }, "resume": { "args": [] },
        "restart": { "when": "always", "attempts": 3 }, "baseEnv": ["PATH"], "cols": 2000, "metadata": "{}",
        "screen": { "scrollback": 0, "colors": { "foreground": "#fff", "background": "#001122" } },
    });
    let commands = [
        json!({ "open": { "spec": spec, "options": { "mode": "resume" }, "host": host, "foundStopping": true } }),
        json!({ "open": { "spec": { "screen": false, "baseEnv": "inherit" }, "options": {}, "host": host, "foundStopping": false } }),
        json!({ "write": { "epoch": 1 } }),
        json!({ "paste": { "text": "", "options": { "submit": true } } }),
        json!({ "resize": { "cols": 1, "rows": 24 } }),
        json!({ "signal": { "epoch": 1, "signal": "SIGINT" } }),
        json!("stop"),
    ];
    let request = |command| json!({ "request": { "id": "a", "call": 1, "command": command } });
    commands.into_iter().map(request).chain([json!("taken")]).collect()
}

fn messages() -> Vec<Value> {
    let failed = json!({ "type": "pty-failed", "error": { "code": "ENOENT", "message": "é" } });
    let snapshot = json!({ "type": "pty-snapshot", "epoch": 1, "offset": 9, "cols": 1, "rows": 2, "ending": failed });
    let bodies = [
        json!({ "kind": "event", "event": { "type": "pty-data", "epoch": 1, "offset": 1_u64 << 40 } }),
        json!({ "kind": "view", "view": 2, "event": snapshot }),
        json!({ "kind": "reply", "to": 2, "result": { "Ok": snapshot } }),
        json!({ "kind": "reply", "to": 2, "result": { "Ok": null } }),
    ];
    let message = |mut body: Value| {
        let status = json!({ "id": "a", "call": 1, "state": "running", "size": { "cols": 80, "rows": 24 } });
        body.as_object_mut().unwrap().extend(status.as_object().unwrap().clone());
        json!({ "message": body })
    };
    bodies.into_iter().map(message).chain([json!("mark")]).collect()
}

/// A few frames, with bytes of every size that the decoder treats apart.
fn stream<F: Frame>(samples: &[Value], rng: &mut Rng) -> BytesMut {
    let mut stream = BytesMut::new();
    for _ in 0..rng.usize(1..5) {
        let mut frame: F = serde_json::from_value(rng.choice(samples).unwrap().clone()).unwrap();
        let length = rng.choice([0, 0, 0, 0, 1, 30, 30, LARGE - 50, LARGE, 3 * LARGE]).unwrap();
        let pattern: Vec<u8> = (0..7).map(|_| rng.u8(..128)).collect();
        frame.put_bytes(Bytes::from(pattern.repeat(length / 7 + 1)).slice(..length)).unwrap();
        encode(frame, &mut stream).unwrap();
    }
    stream
}

/// Decodes a stream that arrives in pieces. Returns its frames encoded again, and whether it was refused.
fn round_trip<F: Frame>(mut stream: &[u8], mut piece: impl FnMut() -> usize) -> (BytesMut, bool) {
    let (mut frames, mut received, mut again) = (Frames::<F>::default(), BytesMut::new(), BytesMut::new());
    while !stream.is_empty() {
        received.extend_from_slice(stream.split_off(..piece().min(stream.len())).unwrap());
        loop {
            match frames.decode(&mut received) {
                Ok(Some(frame)) => drop(encode(frame, &mut again).unwrap()),
                Ok(None) => break,
                Err(_) => return (again, true),
            }
        }
        assert!(received.capacity() < 8 << 20, "a length that was only claimed has been allocated");
    }
    (again, false)
}

fn damage(stream: &mut Vec<u8>, rng: &mut Rng) {
    const TOKENS: [&str; 8] = ["null", "-1", "1e999", "\"\"", "[[[[", "{}", "\\ud800", "\0\0\0\x04"];
    // Mostly near the start, where the header and the JSON are.
    let within = if rng.bool() { stream.len().min(300) } else { stream.len() };
    let (at, end) = (rng.usize(..within), stream.len());
    match rng.u8(..4) {
        0 => stream[at] ^= 1 << rng.u8(..8),
        1 => stream[at] = rng.digit(10) as u8,
        2 => stream[at..].iter_mut().zip(rng.choice(TOKENS).unwrap().bytes()).for_each(|(old, new)| *old = new),
        _ => drop(stream.drain(at + 1..end.min(at + rng.usize(1..20)))),
    }
}

fn fuzz<F: Frame>(samples: &[Value]) {
    let rounds = std::env::var("PTYVISOR_FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    let mut refusals = 0;
    for seed in 0..rounds {
        let mut rng = Rng::with_seed(seed);
        let mut stream = stream::<F>(samples, &mut rng).to_vec();
        let mut splitter = rng.fork();
        let mut piece = || 1 << splitter.u8(..16);
        assert!(round_trip::<F>(&stream, &mut piece) == (stream[..].into(), false), "seed {seed}");

        (0..rng.u8(1..4)).for_each(|_| damage(&mut stream, &mut rng));
        let whole = round_trip::<F>(&stream, || usize::MAX);
        assert!(round_trip::<F>(&stream, &mut piece) == whole, "seed {seed}: the pieces changed the outcome");
        refusals += u64::from(whole.1);
    }
    assert!((rounds / 10..rounds * 19 / 20).contains(&refusals), "{refusals} of {rounds} refused: a weak fuzzer");
}

#[test]
fn requests_survive_any_split_and_damage_is_only_ever_refused() {
    fuzz::<ToDaemon>(&requests());
}

#[test]
fn messages_survive_any_split_and_damage_is_only_ever_refused() {
    fuzz::<ToClient>(&messages());
}
