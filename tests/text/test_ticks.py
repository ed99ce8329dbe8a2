"""Forms, tables and short lines."""

import random

import pytest

from icd_model.languages.forms import RULE
from icd_model.text.ticks import filled_in
from icd_model.text.tokeniser import WORD
from tests.text.test_layout import read

FINDINGS = {"asthma", "gout", "sepsis", "fever"}


def affirmed(text):
    analysis = read(text)
    tokens = analysis.tokens
    is_free = (tokens.symbol >= WORD) & (analysis.scopes.tokens.contexts == 0)
    return " ".join(word for x in tokens.form[is_free] if (word := tokens.forms[x]) in FINDINGS)


@pytest.mark.parametrize(
    "text",
    [
        "[ ] Asthma\n[x] Gout",
        "- [] Asthma\r\n- [X] Gout",
        "1. ( ) Asthma\n2. (x) Gout",
        "☐Asthma ☑Gout ☐Sepsis",
        "□ Asthma  ■ Gout",
        "○ Asthma ● Gout",
        "○ Asthma\n◉ Gout",
        "❑ Asthma\n✓ Gout",
        "Asthma ☐  Gout ☒",
        "Asthma: [ ]\nGout: [x]",
        "Conditions: Asthma ☐ Gout ☒ Sepsis ☐",
        "Diagnoses: ☐ Asthma ☒ Gout",
        "☐ | Asthma | J45\n☒ | Gout | M10",
        "Asthma | ☐ | since 2010\nGout | ☒ | since 2012",
        "☐\nAsthma\n☒\nGout",
        "☐ No complaints ☒ Gout",
        "Today: ☒ No fever ☒ Gout",
        "Denies: ☒ fever ☐ sepsis ☒ asthma\nGout.",
        "[ ] Asthma. He has gout.",
        "He has gout. Asthma [ ]",
        "☐ A long item that goes on to name both\nasthma and sepsis\nGout",
        "Asthma: ☐ mild ☐ severe\nGout: ☒ acute ☐ chronic",
        "Asthma: ☐ Yes ☒ No\nGout: ☒ Yes ☐ No\nSepsis: ☐ Yes ☐ No",
        "Asthma Yes ☐ No ☒ Gout Yes ☒ No ☐",
        "Asthma? No [x] Yes [ ]\nGout? No [ ] Yes [x]",
        "☐ Yes ☒ No Asthma\n☒ Yes ☐ No Gout",
        "☐ Y ☒ N Asthma ☒ Y ☐ N Gout",
        "Asthma | ☐ Yes | ☐ No | ☒ Unknown\nGout | ☒ Yes | ☐ No | ☐ Unknown",
        "Do you have asthma?\n☐ Yes ☒ No\nDo you have gout?\n☒ Yes ☐ No",
        "Asthma ☐ Sí ☒ No\nGout ☒ Sí ☐ No",
        "Asthma ☒ No\nGout ☒ Yes\nSepsis ☐ Yes",
        "Condition | Yes | No\nAsthma | ☐ | ☒\nGout | ☒ | ☐",
        "Condition | No | Yes\nAsthma | X |\nGout | | X\nSepsis | |",
        "| Condition | Yes | No |\n|---|---|---|\n| Asthma | | x |\n| Gout | x | |",
        "\tYes\tNo\nAsthma\t\t✓\nGout\t✓",
        "Yes | No | Condition\n☐ | ☒ | Asthma\n☒ | ☐ | Gout",
        "| Yes | No | | Yes | No\nAsthma | ☐ | ☒ | Gout | ☒ | ☐",
        "            Yes   No\nAsthma            X\nGout         X",
        "Condition | Yes | No\nAsthma | | X\n\nHe has gout.",
        "| Symptom | Present |\n|---|---|\n| Fever | No |\n| Asthma | No | ever |\n| Gout | Yes |",
        "There are no signs\nof sepsis.\n> She denies\n> fever and asthma.\nGout",
        "No signs of acute\nsepsis. Gout.",
        "Condition Yes No\nAsthma ☐ ☒\nGout ☒ ☐",
        "Condition | Yes | No\nAsthma | | X\nFilm | shows | gout",
        "\uf0a8 Asthma \uf0fe Gout",
        "Joints | ☐ | Asthma\nJoints | ☒ | Gout",
        "Condition | Present\nGout | X\nAsthma |",
        "- ☐ Sepsis\n  - with fever\n- Gout",
        "Gout\n☒\nAsthma\n☐",
        "_x_ Gout\n___ Asthma",
        "✓ Gout\n✗ Asthma\n❌ Sepsis\n[-] Fever",
        "Gout ~~and sepsis~~",
        "| Fever | Gout | Asthma |\n|---|---|---|\n| No | Yes | No |",
        "Fever | Gout\n☐ | ☒",
        "| Fever | Denies |\n| Asthma | N |\nROS: denies: sepsis\nGout",
        "Denies:\nfever\nDiagnoses:\nGout",
        "❑ Gout\n❑ Rest",
        "● Plan\n○ Gout",
        "Gout [1] (see below) x 3 days",
    ],
)
def test_only_the_gout_is_the_patients(text):
    assert affirmed(text) == "gout"


def test_a_rule_ends_a_section_that_has_any_words():
    text = f"Diagnosis: gout\n{RULE}\nHe fell.\nFamily history:\nasthma\n{RULE}\nPage 1"
    assert [text[x.start : x.end].split()[-1] for x in read(text).sections_of(0)] == ["gout", "asthma"]


def test_a_form_keeps_its_offsets_and_gains_no_word():
    rng = random.Random(0)
    pieces = [
        "\n",
        " ",
        "  ",
        " | ",
        "\t",
        "☐",
        "☒",
        "[ ]",
        "[x]",
        " X ",
        "Yes",
        "No",
        "Gout",
        ": ",
        ". ",
        "○",
        "●",
    ]
    pieces.append("\nGout | Yes | No\n")
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(25)))
        assert all(new in (old, *" •;,") for old, new in zip(text, filled_in(text), strict=True)), text
