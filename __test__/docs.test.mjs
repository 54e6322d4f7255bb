// Runs the manual's examples. The comment lines that end one are what it prints.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';

import { root } from './support/index.mjs';

const node = async (...args) => (await promisify(execFile)(process.execPath, args, { cwd: root })).stdout;
const read = (page) => readFileSync(join(root, page), 'utf8');

// The other pages' examples need a browser, a server or a daemon, and are run by the tests of those.
for (const page of ['README.md', 'docs/api.md', 'docs/lifecycle.md', 'docs/screen.md']) {
  test(`the examples in ${page} print what they say`, async () => {
    const examples = [...read(page).matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);
    assert.ok(examples.length > 0);
    for (const code of examples) {
      const [promised] = code.match(/(^\/\/ .*\n)+(?![^])/m);
      assert.equal(await node('--input-type=module', '-e', code), promised.replace(/^\/\/ /gm, ''));
    }
  });
}

test('the example of `npm start` shows a shell killed and replaced under one id', async () => {
  const lines = (await node('examples/replace.mjs')).trim().split('\n');
  const outline = lines.filter((line) => !line.startsWith('pty-data')).map((line) => line.split(/ +/, 4).join(' '));
  assert.deepEqual(outline, [
    'pty-started demo epoch 1',
    'pty-exit demo epoch 1',
    'pty-started demo epoch 2',
    'pty-exit demo epoch 2',
    'session-closed demo epoch -',
  ]);
});

test('every link in the manual leads to a file, and to a heading in it', () => {
  const pages = ['README.md', 'CHANGELOG.md', 'bench/README.md'];
  pages.push(...readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])));
  const anchors = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([link, file, anchor]) => ({
      name: `${page}: ${link}`,
      target: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  const leadsSomewhere = ({ target, anchor }) =>
    existsSync(join(root, target)) && (!anchor || anchors(target).includes(anchor));
  assert.ok(links.length > 0);
  assert.deepEqual(
    links.filter((link) => !leadsSomewhere(link)).map(({ name }) => name),
    [],
  );
});
