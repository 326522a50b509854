"""Chromium in app mode takes the same flags as an Electron app, and is attached to in the same way."""

FLAGS = (
    "--no-sandbox --no-first-run --disable-gpu --disable-background-networking --disable-component-update "
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"
)


def app_window(url):
    return f'chromium {FLAGS} --app="{url}"'
