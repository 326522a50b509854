import unittest

from seed import sample
from server import get, post


class ServerTest(unittest.TestCase):
    def test_every_page_is_served(self) -> None:
        for path in ["/", "/new", "/notes/1", "/notes/1/edit", "/archive", "/settings", "/static/style.css"]:
            with self.subTest(path):
                self.assertEqual(get(sample(), path, {}).status, 200)

    def test_an_unknown_note_is_not_found(self) -> None:
        self.assertEqual(get(sample(), "/notes/99", {}).status, 404)

    def test_a_new_note_is_listed_with_its_markup_escaped(self) -> None:
        book = sample()
        post(book, "/new", {"title": "<b>Milk</b>"})
        self.assertIn("&lt;b&gt;Milk&lt;/b&gt;", get(book, "/", {}).body)

    def test_only_an_archived_note_can_be_deleted(self) -> None:
        book = sample()
        post(book, "/notes/1/delete", {})
        self.assertIn(1, book.notes)
        post(book, "/notes/1/archive", {})
        post(book, "/notes/1/delete", {})
        self.assertNotIn(1, book.notes)
