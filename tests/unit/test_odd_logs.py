"""Sound logs with odd times and odd line ends."""

import pytest

from tests.support.logs import Log

MINUTE = 60_000


@pytest.mark.parametrize(
    ("elapsed", "words"),
    [
        (-1517 * MINUTE, []),
        (4200, ["4.2 s"]),
        (59 * MINUTE, ["59 min 0 s"]),
        (125 * MINUTE, ["2 h 5 min"]),
        (8963 * MINUTE, ["6 d 5 h"]),
    ],
)
def test_a_duration_is_in_its_largest_units_and_never_negative(home, call, elapsed, words):
    log = Log().turn("one")
    log.events[-1]["time"] = log.events[1]["time"] + elapsed
    log.write(home)
    Log("session-b").turn("two").write(home)

    assert " · ".join(["── Turn 1", *words]) + "\n" in call("show", "a", plain=True)
    for output in (call("export", "a", plain=True), call("diff", "a", "b", plain=True)):
        assert all(each in output for each in words)
        assert "1517" not in output


@pytest.mark.parametrize("logged", ["\r", "\r\n", "\n"])
def test_any_line_end_finds_any_other_cold_and_cached(home, call, logged):
    output = ("bash", {"command": "make"}, f"10%{logged}20%")
    Log().turn(f"red{logged}Green", f"**up**{logged}down", [output]).write(home)

    for asked in ["\r", "\r\n", "\n"]:
        for query in ([f"red{asked}green"], [f"up{asked}down"], [f"10%{asked}20%", "--tools"]):
            assert len(call("search", *query)) == 1
    assert call("search", "redgreen") == []
