import { connect } from 'ptyvisor/renderer';
import { startApp } from '../frontend/app.mjs';

addEventListener('message', ({ source, data, ports }) => {
  if (source === window && data === 'pty-port') startApp(connect(ports[0]));
});
