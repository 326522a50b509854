import tempfile
import unittest
from pathlib import Path

from notebook import InvalidNoteError, Notebook


class NotebookTest(unittest.TestCase):
    def setUp(self) -> None:
        self.book = Notebook()
        self.soup = self.book.add("Soup", "Two leeks", "Recipes, home, recipes", created="2025-01-10")
        self.trip = self.book.add("Trip", "Book the train", "travel", created="2025-02-20")

    def test_tags_are_stored_in_lower_case_and_once(self) -> None:
        self.assertEqual(self.soup.tags, ["recipes", "home"])

    def test_an_empty_title_is_refused(self) -> None:
        with self.assertRaises(InvalidNoteError):
            self.book.add("")

    def test_search_and_tags_narrow_the_list(self) -> None:
        self.assertEqual(self.book.find("leeks"), [self.soup])
        self.assertEqual(self.book.find(tag="travel"), [self.trip])

    def test_the_newest_note_comes_first_unless_another_is_pinned(self) -> None:
        self.assertEqual(self.book.find()[0].title, "Trip")
        self.book.toggle_pin(self.soup)
        self.assertEqual(self.book.find()[0].title, "Soup")

    def test_an_archived_note_leaves_the_list_until_it_is_restored(self) -> None:
        self.book.archive(self.soup)
        self.assertEqual(self.book.find(), [self.trip])
        self.book.restore(self.book.archived()[0])
        self.assertEqual(len(self.book.find()), 2)

    def test_a_saved_notebook_loads_unchanged(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.book.save(Path(folder))
            self.assertEqual(Notebook.load(Path(folder)), self.book)
