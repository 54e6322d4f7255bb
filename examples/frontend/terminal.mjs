import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';

const theme = {
  background: '#12151c',
  foreground: '#d8dce6',
  cursor: '#8ab4ff',
  selectionBackground: '#8ab4ff40',
  black: '#2a2f3d',
  red: '#ff8f8f',
  green: '#5fd49a',
  yellow: '#f2c56b',
  blue: '#8ab4ff',
  magenta: '#c9a2ff',
  cyan: '#6fd6e0',
  white: '#d8dce6',
  brightBlack: '#7b8398',
  brightRed: '#ffabab',
  brightGreen: '#86e5b5',
  brightYellow: '#f8d894',
  brightBlue: '#abc9ff',
  brightMagenta: '#dabdff',
  brightCyan: '#9be6ed',
  brightWhite: '#ffffff',
};

export function createTerminal() {
  const fontFamily = getComputedStyle(document.documentElement).getPropertyValue('--mono');
  return new Terminal({ fontFamily, fontSize: 13, lineHeight: 1.1, theme });
}
