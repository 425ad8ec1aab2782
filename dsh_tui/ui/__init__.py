"""The screen."""

import os

# Under the kitty keyboard protocol Textual garbles a Chinese IME's longer commits.
# It reads this when it is imported.
os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
