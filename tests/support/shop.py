"""A made-up home with something of everything that a review meets."""

from tests.support.logs import Log

LONG = "\n".join(f"line {number}" for number in range(1, 61))


def edit(old, new):
    return "edit", {"file_path": "cart.py", "old_string": old, "new_string": new}


def shop(home):
    """Write a conversation with four attempts at its second turn, and another one."""
    first = Log("a", "/work/shop").turn("看看购物车", "总价算错了。\n\n```python\nsum(prices)\n```")
    failing = ("bash", {"command": "pytest"}, f"{LONG}\n[exit code: 1]")
    first.turn("Round the total.", "把总价改成四舍五入。", [edit("int(x)", "round(x)"), failing])
    first.turn("Thanks.").title("Cart")
    passing = ("bash", {"command": "pytest"}, "2 passed")
    written = ("write", {"file_path": "test_cart.py", "content": "assert total() == 3\n"})
    calls = [edit("int(x)", "Decimal(x)"), written, passing]
    attempts = [
        first.fork("b", 2).turn("Round the total half up.", "把总价改成十进制。", calls),
        first.fork("c", 2).turn("Use cents.", "Done.", [failing, failing]),
        first.fork("d", 2).turn("Use floats."),
    ]
    for number, log in enumerate(attempts, 1):
        log.title(f"Cart ({number})").write(home)
    first.write(home)
    Log("z", "/work/blog").turn("部署博客", "100% 完成。The total is fine.").title("Blog").write(
        home
    )
