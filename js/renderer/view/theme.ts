import type { Terminal } from '@xterm/xterm';
import type { Colors } from '../../wire/messages.js';

let context: CanvasRenderingContext2D | null | undefined;

/** A canvas reads any CSS colour back as `#rrggbb` or `rgba(…)`, and ignores what is no colour. */
function toHex(color: string | undefined, fallback: string): string {
  context ??= document.createElement('canvas').getContext('2d');
  if (!color || !context) return fallback;
  context.fillStyle = fallback;
  context.fillStyle = color;
  const read = context.fillStyle;
  if (read.startsWith('#')) return read;
  const channels = /^rgba\((\d+), (\d+), (\d+)/.exec(read)?.slice(1);
  return channels ? `#${channels.map((channel) => Number(channel).toString(16).padStart(2, '0')).join('')}` : fallback;
}

/** The fallbacks are xterm.js's own defaults. */
export const colorsOf = ({ options: { theme } }: Terminal): Colors => ({
  foreground: toHex(theme?.foreground, '#ffffff'),
  background: toHex(theme?.background, '#000000'),
});
