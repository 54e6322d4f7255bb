import { connect } from 'ptyvisor/renderer';
import { startApp } from '../frontend/app.mjs';

startApp(connect(`/api/pty?token=${encodeURIComponent(location.hash.slice(1))}`));

// Pasting a restarted server's URL changes only the fragment, which loads nothing by itself.
addEventListener('hashchange', () => location.reload());
