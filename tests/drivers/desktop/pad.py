"""The pad in GTK 4 and libadwaita, by ctypes so that it needs no more packages than the calculator."""

import sys
from ctypes import CDLL, CFUNCTYPE, c_char_p, c_double, c_int, c_void_p

adw = CDLL("libadwaita-1.so.0")
POINTER, NUMBER = c_void_p, c_double
kept = []


def call(name, *arguments):
    function = getattr(adw, name)
    function.restype = POINTER
    kinds = {str: lambda text: c_char_p(text.encode()), float: NUMBER, int: c_int}
    return POINTER(function(*(kinds.get(type(each), lambda same: same)(each) for each in arguments)))


def part(name):
    return call("gtk_builder_get_object", builder, name)


def on(emitter, signal, handler, numbers=0):
    kept.append(CFUNCTYPE(c_int, POINTER, *[NUMBER] * numbers)(lambda _, *told: bool(handler(*told))))
    call("g_signal_connect_data", emitter, signal, kept[-1], None, None, 0)


def saying(words):
    return lambda *_: call("gtk_label_set_text", part("said"), words) and None


def put_knob(x):
    call("gtk_widget_set_margin_start", part("knob"), round(x))


def grip(*_):
    kept.append(call("gtk_widget_get_margin_start", part("knob")).value)


def crash():
    print("CRITICAL: there is no printer", file=sys.stderr, flush=True)
    call("abort")


def open_a_dialog():
    dialog = call("gtk_window_new")
    call("gtk_window_set_transient_for", dialog, part("window"))
    call("gtk_window_present", dialog)


call("adw_init")
builder = call("gtk_builder_new_from_file", "pad.ui")
on(part("add"), "clicked", open_a_dialog if "dialog" in sys.argv else saying("Added"))
on(part("print"), "clicked", crash)
on(part("hover"), "enter", saying("Tip of the day"), 2)
on(part("escape"), "key-released", saying(""))
on(part("drag"), "drag-begin", grip, 2)
on(part("drag"), "drag-update", lambda dx, dy: put_knob(kept[-1] + dx), 2)
actions, export = call("g_simple_action_group_new"), call("g_simple_action_new", "export", None)
on(export, "activate", saying("Exported"))
call("g_action_map_add_action", actions, export)
call("gtk_widget_insert_action_group", part("window"), "pad", actions)
call("gtk_window_present", part("window"))
call("g_main_loop_run", call("g_main_loop_new", None, 0))
