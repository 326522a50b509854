"""The forms and lists in which an app keeps records, as its DOM has them."""
