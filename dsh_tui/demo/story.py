"""What the demo's people ask and what its scripted model answers."""

from __future__ import annotations

from dataclasses import replace

from dsh_tui.demo.model import Answer, Json, Request
from dsh_tui.views.files import note_for_model

_RULE = "Money is never a float."
FILES = {
    "shop/AGENTS.md": f"Keep answers short. {_RULE} Keep CHANGELOG.md up to date.\n",
    "shop/CHANGELOG.md": "# Changes\n\n- A cart with a total.\n",
    "shop/cart.py": """\
from dataclasses import dataclass


@dataclass
class Item:
    name: str
    price: float
    qty: int = 1


def total(items):
    return sum(item.price for item in items)
""",
    "blog/deploy.sh": "#!/bin/sh\nhugo --minify\nrsync -a --delete public/ blog:/srv/www\n",
    "blog/config.toml": 'baseURL = "https://example.com"\nlanguageCode = "zh-cn"\n',
}
COMMIT = "A cart with a total"

LOOK = "你好！请看看这个购物车项目"
FIX = "The total ignores the quantity. Fix it."
ROUND = "0.1 + 0.2 shows as 0.30000000000000004. Round it."
CENTS = "Store prices as integer cents."
DECIMAL = "Use Decimal instead of float, and round half up."
TEST = "Add a test for that."
DISCOUNT = "再加一个满 100 减 20 的优惠"
DEPLOY = "Is deploy.sh safe to run twice?"
DRY_RUN = "How do I see what it would delete first?"
LANGUAGES = "博客怎么支持中英文两种语言？"

FIX_REWRITE = (
    "`total` now multiplies each price by its quantity. Prices are still floats, "
    "which `AGENTS.md` forbids, so that should change next."
)
_TEST_FILE = (
    "from decimal import Decimal\n\nfrom cart import Item, total\n\n\n"
    "def test_total_rounds_half_up():\n"
    '    tea = Item("tea", Decimal("0.535"), 5)\n'
    '    assert total([tea]) == Decimal("2.68")\n'
)
_DISCOUNT_FILE = """\
from cart import total


def payable(items):
    \"""满 100 减 20。\"""
    amount = total(items)
    return amount - 20 if amount >= 100 else amount
"""
_SUM = "sum(item.price * item.qty for item in items)"
_LOG_IT = {
    "command": "echo '- Totals are exact to the cent.' >> CHANGELOG.md",
    "description": "Add a line to the changelog",
}


def _read(path: str) -> tuple[str, Json]:
    return "read", {"file_path": path}


def _edit(old: str, new: str) -> tuple[str, Json]:
    return "edit", {"file_path": "cart.py", "old_string": old, "new_string": new}


_STEPS = {
    LOOK: [
        Answer("", "先看看项目里有哪些文件。", [("glob", {"pattern": "*"}), _read("cart.py")]),
        Answer(
            "这是一个很小的购物车，只有 `cart.py` 一个模块：\n\n"
            "- `Item`：商品的名称、单价和数量\n- `total`：计算总价\n\n"
            "有一个问题：`total` **没有乘以数量**，买三件也只收一件的钱。"
        ),
    ],
    FIX: [
        Answer("", "Read it again before changing it.", [_read("cart.py")]),
        Answer(
            "", "One factor is missing.", [_edit("item.price for", "item.price * item.qty for")]
        ),
        Answer("Fixed. `total` now multiplies by the quantity, and floats are fine for prices."),
    ],
    ROUND: [
        Answer("", "See how the total is worked out now.", [_read("cart.py")]),
        Answer(
            "",
            "Binary floats cannot hold 0.1. Rounding treats the symptom.",
            [_edit(_SUM, f"round({_SUM}, 2)")],
        ),
        Answer(
            "It is rounded once, at the end:\n\n```python\ndef total(items):\n"
            "    return round(sum(item.price * item.qty for item in items), 2)\n```\n\n"
            "This hides the error but does not remove it: `round(2.675, 2)` is `2.67`."
        ),
    ],
    CENTS: [
        Answer("", "Find where prices are used.", [_read("cart.py")]),
        Answer(
            "",
            "Exact and fast, but it changes the interface.",
            [_edit("price: float", "cents: int"), _edit("item.price", "item.cents")],
        ),
        Answer(
            "Integers are exact, so this works:\n\n```python\n@dataclass\nclass Item:\n"
            "    name: str\n    cents: int\n    qty: int = 1\n```\n\n"
            "Every caller must then divide by 100 to show a price."
        ),
    ],
    DECIMAL: [
        Answer("", "Money needs exact arithmetic.", [_read("cart.py")]),
        Answer(
            calls=[
                _edit(
                    "import dataclass\n",
                    "import dataclass\nfrom decimal import ROUND_HALF_UP, Decimal\n",
                ),
                _edit("price: float", "price: Decimal"),
                _edit(
                    "    return sum(item.price * item.qty for item in items)",
                    "    exact = sum((item.price * item.qty for item in items), Decimal())\n"
                    '    return exact.quantize(Decimal("0.01"), ROUND_HALF_UP)',
                ),
            ],
            reasoning="Change the type, then round once at the end.",
        ),
        Answer(
            "Prices are now `Decimal`, and the total is rounded once:\n\n```python\n"
            "def total(items):\n"
            "    exact = sum((i.price * i.qty for i in items), Decimal())\n"
            '    return exact.quantize(Decimal("0.01"), ROUND_HALF_UP)\n```\n\n'
            "| Cart | float | Decimal |\n|---|---|---|\n"
            "| 0.10 + 0.20 | 0.30000000000000004 | 0.30 |\n| 2.675 | 2.67 | 2.68 |"
        ),
    ],
    TEST: [
        Answer("", "Is there a test file already?", [("glob", {"pattern": "test_*"})]),
        Answer(
            "There are no tests yet, so I will start a file.",
            "Cover the quantity and the rounding in one case.",
            [("write", {"file_path": "test_cart.py", "content": _TEST_FILE})],
        ),
        Answer("", "AGENTS.md asks for a line in the changelog.", [("bash", _LOG_IT)]),
        Answer("`test_cart.py` checks the quantity and the rounding. Run it with `pytest`."),
    ],
    DISCOUNT: [
        Answer(
            "",
            "优惠单独放一个模块。",
            [("write", {"file_path": "discount.py", "content": _DISCOUNT_FILE})],
        ),
        Answer(
            "在总价算完之后再减，这样优惠不受单价精度的影响：\n\n```python\n"
            "def payable(items):\n    amount = total(items)\n"
            "    return amount - 20 if amount >= 100 else amount\n```\n\n"
            "> 需要确认：满 200 是减 20，还是减 40？",
            "满减要不要叠加，需求没有说。",
        ),
    ],
    DEPLOY: [
        Answer("", "Read the script first.", [_read("deploy.sh"), _read("Makefile")]),
        Answer(
            "Twice is fine, but **a failed build is not**. Without `set -e`, `rsync --delete` "
            "runs anyway and can empty the site.\n\n```sh\n#!/bin/sh\nset -eu\nhugo --minify\n```"
        ),
    ],
    DRY_RUN: [Answer("Add `-n -v`: rsync then lists what it would do, and changes nothing.")],
    LANGUAGES: [
        Answer("", "先看现在的配置。", [_read("config.toml")]),
        Answer(
            "在 `config.toml` 里声明两种语言：\n\n```toml\n[languages.zh]\nweight = 1\n\n"
            "[languages.en]\nweight = 2\n```\n\n英文文章命名为 `post.en.md` 即可。"
        ),
    ],
}
_TITLES = {LOOK: "Cart total", DEPLOY: "Safe deploys", LANGUAGES: "博客的中英文切换"}
_APPROVAL = {
    "command": "echo approved",
    "description": "Show how approval works",
    "sandbox_permissions": "danger-full-access",
    "justification": "Your prompt mentioned approval, so the scripted model asks for one.",
}


def _steps(request: Request, prompt: str, has_sandbox: bool) -> list[Answer]:
    """Without a sandbox DSH refuses shell commands, so the story leaves them out."""
    has_bash = has_sandbox and any(tool.get("name") == "bash" for tool in request.body["tools"])
    steps = _STEPS.get(prompt, [])
    return [step for step in steps if has_bash or "bash" not in dict(step.calls)]


def _is_about_the_cart(request: Request) -> bool:
    """DSH's request for a summary is not, and has to be answered with text."""
    texts = request.texts("user")
    return any(_RULE in text for text in texts) and "compaction" not in texts[-1].lower()


def told(request: Request, has_sandbox: bool) -> Answer:
    """Play the sample conversations."""
    if "tools" not in request.body:
        asked = "".join(request.texts("user"))
        return Answer(next((title for p, title in _TITLES.items() if p in asked), "Demo"))
    return _steps(request, request.prompts[-1], has_sandbox)[request.step]


def improvised(request: Request, has_sandbox: bool) -> Answer:
    """Do a prompt of the story again. Note any other in the cart, and say what was received."""
    if "tools" not in request.body:
        return Answer("Demo")
    prompts = [text for text in request.prompts if not text.startswith(note_for_model([]))] or [""]
    steps = _steps(request, prompts[-1], has_sandbox)
    if "approv" in prompts[-1].lower():
        steps = [Answer("", "This one needs your approval.", [("bash", _APPROVAL)])]
    elif not steps and _is_about_the_cart(request):
        note = f"# TODO: {' '.join(prompts[-1].split())[:70]}\n"
        steps = [
            Answer("", "See what the cart is like at this point.", [_read("cart.py")]),
            Answer("", "All I can do is note it down.", [_edit("def total(", f"{note}def total(")]),
        ]
    if request.step < len(steps):
        return replace(steps[request.step], pause=0.01)
    lines = [f"{n}. {' '.join(prompt.split())[:70]}" for n, prompt in enumerate(prompts, 1)]
    text = "I am the demo's **offline scripted model**, so I only report what DSH sent me.\n\n"
    text += "Your prompts:\n\n" + "\n".join(lines)
    if earlier := request.texts("assistant"):
        text += f"\n\nMy last reply, as I was told it:\n\n> {' '.join(earlier[-1].split())[:200]}"
    return Answer(text, "No real model is called in the demo.", pause=0.04)
