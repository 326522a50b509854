"""Fill a data folder with sample notes: python3 seed.py FOLDER"""

import sys
from pathlib import Path

from notebook import Notebook

# Title, date, tags, then the paragraphs of the text.
NOTES = [
    ("Reading list", "2025-01-28", "ideas", "Books for the long evenings.",
     "- A history of maps\n- Something short about bees\n- The novel that everyone finished but me"),
    ("Lemon pasta", "2025-02-09", "recipes, home", "Dinner in fifteen minutes, from an empty fridge.",
     "- 200 g spaghetti\n- Zest and juice of one fruit\n- Butter, pepper and parmesan",
     "Keep a cup of the cooking water and stir it in off the heat."),
    ("Balcony garden", "2025-03-21", "home, ideas", "What survived the winter, and what to sow next.",
     "The thyme came back by itself. Tomatoes go in after the last frost, on the sunny side."),
    ("Launch checklist", "2025-04-03", "work", "Everything left to do before the new site goes live.",
     "- Proofread the pricing page\n- Test the forms on a phone\n- Order cake"),
    ("Weekend in Lisbon", "2025-05-16", "travel", "Three days, good shoes and no alarm clock.",
     "Take the early tram up the hill and walk back down. Cross the river by ferry for the sunset.",
     "- Tile museum\n- Custard tarts, still warm\n- The Saturday flea market"),
    ("Groceries", "2025-06-12", "home", "For the market on Saturday morning.",
     "- Oat milk\n- Sourdough\n- Peaches, if they are ripe"),
]  # fmt: skip
ARCHIVED = [
    ("Moving day", "2024-09-14", "home", "The van comes at eight.",
     "Read the meters, label the boxes and leave the keys on the counter."),
    ("Winter packing", "2024-12-05", "travel", "One bag for a week in the snow.",
     "- Wool socks\n- Head torch\n- Thermos"),
]  # fmt: skip


def sample() -> Notebook:
    book = Notebook()
    for row in NOTES + ARCHIVED:
        title, day, tags, *paragraphs = row
        note = book.add(title, "\n\n".join(paragraphs), tags, created=day)
        if row in ARCHIVED:
            book.archive(note)
    book.toggle_pin(book.find()[0])
    return book


if __name__ == "__main__":
    sample().save(Path(sys.argv[1]))
