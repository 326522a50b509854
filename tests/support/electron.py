"""Chromium in app mode takes the same flags as an Electron app, and is attached to in the same way."""


def app_window(url):
    quiet = "--no-first-run --disable-gpu --disable-background-networking --disable-component-update"
    return f'chromium --no-sandbox {quiet} --disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup --app="{url}"'
