"""The roles of AccessKit, AT-SPI and home-made trees, in ARIA's words."""

import re

_SYNONYMS = {
    "text": "label static statictext caption textrun inlinetextbox",
    "textbox": "textinput textedit textfield textarea input entry edit multilinetextinput passwordinput "
    "passwordtext emailinput urlinput phonenumberinput dateinput timeinput datetimeinput",
    "searchbox": "searchinput",
    "combobox": "editablecombobox dropdown popupbutton",
    "button": "pushbutton defaultbutton togglebutton imagebutton colorwell disclosuretriangle",
    "radio": "radiobutton",
    "menuitemcheckbox": "checkmenuitem",
    "menuitemradio": "radiomenuitem",
    "option": "listboxoption menulistoption",
    "tab": "pagetab",
    "tablist": "pagetablist tabgroup",
    "img": "image icon",
    "row": "tablerow",
    "cell": "tablecell",
    "progressbar": "progressindicator",
    "spinbutton": "numberinput dragvalue",
    "dialog": "window frame",
    "status": "statusbar",
    "separator": "splitter",
    "group": "pane panel",
    "generic": "genericcontainer unknown filler container scrollview scrollarea scrollpane none",
}
_ROLES = {word: role for role, words in _SYNONYMS.items() for word in words.split()}


def role_named(written: str) -> str:
    """Takes any letter case, with or without spaces, dashes and underscores."""
    word = re.sub("[^a-z]", "", written.lower()) or "generic"
    return _ROLES.get(word, word)
