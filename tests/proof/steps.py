"""Short ways to write a flow's steps."""


def goto(url="/"):
    return {"do": "goto", "url": url}


def click(name, role="button"):
    return {"do": "click", "target": {"role": role, "name": name}}


def enter(text, field="Title"):
    return {"do": "type", "target": {"role": "textbox", "name": field}, "text": text}


def visible(text):
    return {"expect": "visible", "target": {"text": text}}


def hidden(text):
    return {"expect": "hidden", "target": {"text": text}}


def status(text):
    return {"expect": "text", "target": {"role": "status"}, "equals": text}
