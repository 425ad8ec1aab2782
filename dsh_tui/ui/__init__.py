"""The screen."""

import os

# Textual reads these when it is imported.
# Under the kitty keyboard protocol it garbles a Chinese IME's longer commits.
os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
# At its 60 frames a second, a key that comes just after a frame waits 16 ms for the next.
os.environ.setdefault("TEXTUAL_FPS", "500")
