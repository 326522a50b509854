"""An Electron-style app, through its DevTools port."""
