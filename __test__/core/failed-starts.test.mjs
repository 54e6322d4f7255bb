import assert from 'node:assert/strict';
import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { superviseAndRecord, tempDir, tempFile } from '../support/index.mjs';
import { answers, ECHO, teller } from './specs.mjs';

const command = (path) => [{ command: path }, path];
const cwd = (path) => [{ command: 'true', cwd: path }, path];

// Each gives the code, the spec, and what the message must name.
const faults = {
  'a command that is not on the PATH': () => ['ENOENT', ...command('no-such-program')],
  'a missing file': () => ['ENOENT', ...command(join(tempDir(), 'no such prógram'))],
  'a command line given as the command': () => ['ENOENT', ...command('echo hello')],
  'a file that is not executable': () => ['EACCES', ...command(tempFile('plain', '#!/bin/sh\n', 0o644))],
  'a folder as the command': () => ['EACCES', ...command(tempDir())],
  'a missing cwd': () => ['ENOENT', ...cwd(join(tempDir(), 'nowhere'))],
  'a file as the cwd': () => ['ENOTDIR', ...cwd(tempFile('file', ''))],
  'a missing interpreter': () => ['ENOENT', { command: tempFile('script', '#!/no/such/shell\n') }, '/no/such/shell'],
  'a CRLF shebang line': () => ['ENOENT', { command: tempFile('script', '#!/bin/sh\r\n') }, /CRLF|\\r|carriage/],
  'an argument too long for the system': () => ['E2BIG', { command: 'true', args: ['x'.repeat(4 << 20)] }, 'true'],
};

describe('a start that yields no process', { concurrency: 4 }, () => {
  for (const [fault, make] of Object.entries(faults)) {
    test(`${fault} is one pty-failed that names it, never an exit, and is not retried`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const [code, spec, culprit] = make();
      const session = supervisor.open('a', { ...spec, restart: { when: 'always', delayMs: 1, attempts: 5 } });
      const [started, ended] = [session.started(), session.ended()];
      const { error } = await log.event('pty-failed');
      assert.equal(error.code, code);
      assert.ok(culprit.test?.(error.message) ?? error.message.includes(culprit), error.message);
      await assert.rejects(started, { code, message: error.message });
      await assert.rejects(ended, { code });

      await answers(supervisor.open('other', ECHO), log);
      assert.deepEqual([session.state, session.epoch, session.pid], ['ended', 0, null]);
      assert.equal(log.events.filter(({ id }) => id === 'a').length, 1);
      await assert.rejects(session.ended());
    });
  }

  test("the error's path tells a missing cwd from a missing command", async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const path = join(tempDir(), 'nothing');
    supervisor.open('cwd', { command: '/bin/true', cwd: path });
    supervisor.open('command', { command: path, cwd: '/' });
    for (const id of ['cwd', 'command']) assert.equal((await log.event('pty-failed', { id })).error.path, path);
  });

  test('a cwd deleted before a replacement ends the session, which restarts once it is back', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const folder = tempDir();
    const session = supervisor.open('a', teller([], { cwd: folder, restart: { when: 'always', delayMs: 1 } }));
    await log.output('ready');
    rmdirSync(folder);
    session.write('1\n');
    await assert.rejects(session.ended(), { code: 'ENOENT', path: folder });
    assert.deepEqual([log.outline(), session.state], [['pty-started', 'pty-exit', 'pty-failed'], 'ended']);
    await assert.rejects(session.restart(), { code: 'ENOENT' });
    mkdirSync(folder);
    await log.output('ready', { epoch: (await session.restart()).epoch });
  });
});
